libinternal_la_SOURCES += \
	%D%/draw.c %D%/draw.h %D%/fingers.c %D%/grasp.c %D%/height_image.c %D%/local_cloud.c %D%/local_cloud.h \
	%D%/maps.c %D%/metric.c %D%/rectangles.c %D%/stages.h
