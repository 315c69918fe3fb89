libinternal_la_SOURCES += \
	%D%/draw.c %D%/draw.h %D%/segment.c
