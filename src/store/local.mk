libstore_la_SOURCES += \
	%D%/database.c %D%/database.h %D%/database_file.c %D%/database_file.h %D%/disk.c %D%/disk.h %D%/folder.c \
	%D%/folder.h %D%/read_log.c %D%/read_log.h %D%/state.c %D%/state.h %D%/transaction.c %D%/transaction.h

include %D%/backup/local.mk
include %D%/maps/local.mk
include %D%/resources/local.mk
