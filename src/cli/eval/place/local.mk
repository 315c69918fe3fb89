percept_SOURCES += \
	%D%/absent.c %D%/memory_map.c %D%/memory_map.h %D%/poses.c
