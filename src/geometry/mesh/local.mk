libinternal_la_SOURCES += \
	%D%/builder.c %D%/builder.h %D%/formats.c %D%/formats.h %D%/mesh.h %D%/mesh_file.c %D%/mesh_file.h %D%/obj.c \
	%D%/ply_faces.c %D%/polygon.c %D%/polygon.h %D%/stl.c
