libinternal_la_SOURCES += \
	%D%/pick.c
