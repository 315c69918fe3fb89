libinternal_la_SOURCES += \
	%D%/agreement.c %D%/agreement.h %D%/describe.c %D%/draw.c %D%/draw.h %D%/index.c %D%/index.h %D%/model.c \
	%D%/model.h %D%/search.c %D%/search.h %D%/verdict.c %D%/vocabulary.c %D%/vocabulary.h
