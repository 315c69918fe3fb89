libinternal_la_SOURCES += \
	%D%/mesh_file.c %D%/mesh_file.h
