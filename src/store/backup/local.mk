libstore_la_SOURCES += \
	%D%/backup.c %D%/backup.h %D%/excerpt.c %D%/excerpt.h \
	%D%/merge.c %D%/merge.h %D%/restore.c %D%/tar.c %D%/tar.h
