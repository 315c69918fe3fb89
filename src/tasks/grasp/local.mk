libinternal_la_SOURCES += \
	%D%/antipodal.c %D%/approach_map.c %D%/approach_map.h %D%/draw.c %D%/draw.h %D%/fingers.c %D%/grasp.c \
	%D%/height_image.c %D%/hold.c %D%/leftovers.c %D%/local_cloud.c %D%/local_cloud.h %D%/maps.c %D%/metric.c \
	%D%/planner.c %D%/planner.h %D%/ranking.c %D%/rectangles.c %D%/search.c %D%/stages.h \
	%D%/strip.c %D%/strip.h %D%/suction.c %D%/targets.c %D%/tuning.h
