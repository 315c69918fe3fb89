libinternal_la_SOURCES += \
	%D%/aperture.h %D%/classifier.c %D%/clearance.c %D%/collision.c %D%/draw.c %D%/draw.h %D%/evidence.c \
	%D%/model.c %D%/model.h %D%/opening.c %D%/outlines.c %D%/quality.c %D%/tuning.h \
	%D%/carried.c %D%/carried.h %D%/draw_path.c %D%/path.c %D%/self_filter.c %D%/self_shadow.c
