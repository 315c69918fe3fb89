libinternal_la_SOURCES += \
	%D%/flat.c %D%/parts.c %D%/parts.h %D%/pick.c %D%/rules.c %D%/rules.h %D%/taught.c
