systemdunit_DATA = systemd/perceptd.service
dist_systemdunit_DATA = systemd/perceptd.socket systemd/perceptd-handover.service
CLEANFILES += $(systemdunit_DATA)
EXTRA_DIST += systemd/perceptd.service.in

systemd/perceptd.service: systemd/perceptd.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) systemd && \
	  sed 's|[@]bindir@|$(bindir)|; s|[@]sysconfdir@|$(sysconfdir)|' $(srcdir)/systemd/perceptd.service.in >$@

# Needs root, debootstrap and systemd-container. Debian's root is kept in systemd-check/ for the next run.
EXTRA_DIST += tests/systemd
check-systemd:
	$(MAKE) dist GZIP_ENV=-1
	$(srcdir)/tests/systemd/run $(distdir).tar.gz systemd-check
.PHONY: check-systemd
