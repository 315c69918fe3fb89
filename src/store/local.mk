libstore_la_SOURCES += \
	%D%/database.c %D%/database.h %D%/state.c %D%/state.h

include %D%/maps/local.mk
include %D%/resources/local.mk
