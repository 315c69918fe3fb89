libinternal_la_SOURCES += \
	%D%/describe.c %D%/draw.c %D%/draw.h %D%/index.c %D%/index.h %D%/matching.c %D%/matching.h %D%/model.c \
	%D%/model.h %D%/search.c %D%/search.h %D%/tuning.h %D%/verdict.c %D%/vocabulary.c %D%/vocabulary.h
