libinternal_la_SOURCES += \
	%D%/draw.c %D%/draw.h %D%/fingers.c %D%/grasp.c %D%/maps.c %D%/metric.c %D%/rectangles.c %D%/relief.c \
	%D%/site.c %D%/site.h %D%/stages.h
