libinternal_la_SOURCES += \
	%D%/flat.c %D%/pick.c %D%/rules.c %D%/rules.h
