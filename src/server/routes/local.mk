perceptd_SOURCES += \
	%D%/backup.c %D%/openapi.c %D%/operating.c %D%/results.c %D%/router.c %D%/routes.h \
	%D%/saved_results.c %D%/web.c
embedded_files += \
	%D%/daemon.schemas.json %D%/results.schemas.json
