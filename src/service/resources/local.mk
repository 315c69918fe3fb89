libservice_la_SOURCES += \
	%D%/bins.c %D%/taught_grasps.c \
	%D%/calibrations.c %D%/keyframe_poses.c %D%/map_mask.c \
	%D%/cameras.c %D%/documents.c %D%/grippers.c %D%/keyframes.c %D%/maps.c %D%/maps.h %D%/objects.c \
	%D%/grippers.h %D%/resource.h %D%/views.c
embedded_files += \
	%D%/bins.schemas.json %D%/taught_grasps.schemas.json \
	%D%/calibrations.schemas.json \
	%D%/cameras.schemas.json %D%/grippers.schemas.json %D%/keyframes.schemas.json %D%/maps.schemas.json \
	%D%/objects.schemas.json %D%/views.schemas.json
