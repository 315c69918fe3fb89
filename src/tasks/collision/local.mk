libinternal_la_SOURCES += \
	%D%/classifier.c %D%/clearance.c %D%/collision.c %D%/draw.c %D%/draw.h %D%/evidence.c %D%/model.c \
	%D%/model.h %D%/opening.c %D%/passage.h %D%/quality.c %D%/view.c
