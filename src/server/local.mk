perceptd_SOURCES += \
	%D%/config.c %D%/config.h %D%/config_access.c %D%/embedded.h %D%/main.c %D%/metrics.c %D%/metrics.h \
	%D%/refusals.c %D%/refusals.h %D%/reload.c %D%/reload.h %D%/reload_socket.c %D%/reload_socket.h \
	%D%/request.c %D%/request.h %D%/server.h %D%/watchdog.c %D%/watchdog.h
nodist_perceptd_SOURCES = generated/embedded.c
CLEANFILES += generated/embedded.c
EXTRA_DIST += %D%/embed.sh $(embedded_files)

generated/embedded.c: src/server/embed.sh $(embedded_files)
	$(AM_V_GEN)$(MKDIR_P) generated && (cd $(srcdir) && $(SHELL) src/server/embed.sh embedded_files $(embedded_files)) >$@

include %D%/http/local.mk
include %D%/routes/local.mk
