percept_SOURCES += \
	%D%/backup.c %D%/bench.c %D%/graph_file.c %D%/graph_file.h %D%/hub.c %D%/hub.h %D%/infer.c %D%/pull.c %D%/reindex.c %D%/sync.c
