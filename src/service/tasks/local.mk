libservice_la_SOURCES += \
	%D%/affordance.c %D%/class_hint.c %D%/collision.c %D%/grasp.c %D%/pick.c %D%/place.c %D%/pose.c %D%/segment.c \
	%D%/path.c %D%/path.h %D%/posted_views.c %D%/posted_views.h %D%/shared.h
embedded_files += \
	%D%/affordance.schemas.json %D%/collision.schemas.json %D%/grasp.schemas.json %D%/pick.schemas.json \
	%D%/place.schemas.json %D%/pose.schemas.json %D%/segment.schemas.json
