libinternal_la_SOURCES += \
	%D%/builder.c %D%/builder.h %D%/formats.c %D%/formats.h %D%/mesh.h %D%/obj.c %D%/packed.c %D%/packed.h \
	%D%/ply_faces.c %D%/ply_write.c %D%/polygon.c %D%/polygon.h %D%/simplify.c %D%/simplify.h %D%/stl.c \
	%D%/surface.c %D%/surface.h %D%/triangle_tree.c %D%/triangle_tree.h %D%/units.c %D%/units.h
