systemdunit_DATA = systemd/perceptd.service
dist_systemdunit_DATA = systemd/perceptd.socket
CLEANFILES += $(systemdunit_DATA)
EXTRA_DIST += systemd/perceptd.service.in

systemd/perceptd.service: systemd/perceptd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && \
	  sed 's|[@]bindir@|$(bindir)|; s|[@]sysconfdir@|$(sysconfdir)|' $(srcdir)/systemd/perceptd.service.in >$@
