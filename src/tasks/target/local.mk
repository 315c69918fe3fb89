libinternal_la_SOURCES += %D%/choice.c %D%/choice.h %D%/target.c %D%/tuning.h
