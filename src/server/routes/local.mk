perceptd_SOURCES += \
	%D%/affordances.c %D%/cameras.c %D%/collisions.c %D%/documents.c %D%/documents.h %D%/findings.h %D%/grasps.c \
	%D%/grippers.c %D%/keyframes.c %D%/maps.c %D%/maps.h %D%/objects.c %D%/openapi.c %D%/operating.c \
	%D%/paging.c %D%/picks.c %D%/places.c %D%/poses.c %D%/results.c %D%/router.c %D%/routes.h %D%/segments.c \
	%D%/web.c
embedded_files += %D%/schemas.json
