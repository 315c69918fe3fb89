man_MANS = man/percept.1 man/perceptd.8
dist_man_MANS = man/perceptd.conf.5
CLEANFILES += $(man_MANS)
EXTRA_DIST += man/fill.sh man/percept.1.in man/perceptd.8.in

man/percept.1: man/percept.1.in man/fill.sh percept
	$(AM_V_GEN)$(MKDIR_P) man && $(SHELL) $(srcdir)/man/fill.sh $(srcdir)/man/percept.1.in ./percept >$@
man/perceptd.8: man/perceptd.8.in man/fill.sh perceptd
	$(AM_V_GEN)$(MKDIR_P) man && $(SHELL) $(srcdir)/man/fill.sh $(srcdir)/man/perceptd.8.in ./perceptd >$@
