libinternal_la_SOURCES += \
	%D%/cuboids.c %D%/cuboids.h %D%/draw.c %D%/draw.h %D%/object_segments.c %D%/object_segments.h %D%/segment.c \
	%D%/tuning.h
