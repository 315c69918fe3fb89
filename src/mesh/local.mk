pkglibexec_PROGRAMS = percept-mesh
percept_mesh_SOURCES = \
	%D%/main.c %D%/ply.c %D%/ply.h
percept_mesh_LDADD = $(ASSIMP_LIBS)
