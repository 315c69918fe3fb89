percept_SOURCES += \
	%D%/bop.c %D%/bop.h %D%/cornell.c %D%/cornell.h %D%/csv.c %D%/csv.h %D%/labelled.c %D%/labelled.h %D%/umd.c \
	%D%/umd.h %D%/verdicts.c %D%/verdicts.h %D%/walk.c %D%/walk.h
