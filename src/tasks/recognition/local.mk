libinternal_la_SOURCES += %D%/cutout.c %D%/cutout.h %D%/describe.c %D%/describe.h %D%/naming.c %D%/tuning.h
