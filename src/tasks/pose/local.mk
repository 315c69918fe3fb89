libinternal_la_SOURCES += \
	%D%/bop_symmetries.c %D%/bop_symmetries.h %D%/choose.c %D%/draw.c %D%/draw.h %D%/fit.c %D%/footing.c \
	%D%/judge.c %D%/mask.c %D%/normals.c %D%/object.c %D%/object.h %D%/pairs.c %D%/pairs.h %D%/planes.c \
	%D%/pose.c %D%/principal.c %D%/scene.c %D%/scene.h %D%/search.h %D%/surface.c %D%/symmetry.c %D%/trial.h
