libstore_la_SOURCES += \
	%D%/keyframes.c %D%/map.c %D%/map.h %D%/postings.c %D%/registry.c %D%/registry.h %D%/mask.c \
	%D%/used_ids.c %D%/used_ids.h
