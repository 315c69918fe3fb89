libinternal_la_SOURCES += \
	%D%/fit.c %D%/fit.h %D%/group.c %D%/group.h %D%/hypotheses.c %D%/hypotheses.h %D%/revolution.c \
	%D%/revolution.h %D%/symmetry.c %D%/symmetry.h %D%/tuning.h
