# An operator's own settings outlast both installing and uninstalling.
installed_conf = $(DESTDIR)$(sysconfdir)/perceptd.conf
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(sysconfdir)"
	test -e "$(installed_conf)" || $(INSTALL_DATA) $(srcdir)/etc/perceptd.conf "$(installed_conf)"
uninstall-local:
	if cmp -s $(srcdir)/etc/perceptd.conf "$(installed_conf)"; then rm "$(installed_conf)"; fi
