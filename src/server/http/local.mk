perceptd_SOURCES += \
	%D%/access.c %D%/access.h %D%/connection.h %D%/exchange.c %D%/exchange.h %D%/http.c %D%/http.h %D%/idlers.c \
	%D%/idlers.h %D%/linger.c %D%/linger.h %D%/listeners.c %D%/listeners.h %D%/multipart.c %D%/multipart.h \
	%D%/query.c %D%/query.h %D%/respond.c %D%/spool.c %D%/spool.h %D%/upload.c %D%/upload.h \
	%D%/viewers.c %D%/viewers.h %D%/waiting.c
