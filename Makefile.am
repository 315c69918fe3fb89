ACLOCAL_AMFLAGS = -I build-aux/m4

AM_CPPFLAGS = -D_GNU_SOURCE -DPERCEPT_DATA_DIR='"$(pkgdatadir)"' \
	-I$(srcdir)/include -I$(srcdir)/src -Igenerated \
	$(LIBRARY_CFLAGS) $(STORE_CFLAGS) $(SERVICE_CFLAGS) $(SERVER_CFLAGS) $(CLI_CFLAGS) $(CMOCKA_CFLAGS)
# Callbacks have their signatures set by the libraries, so unused parameters are common.
AM_CFLAGS = -std=c11 -pthread -fno-math-errno -fno-trapping-math -fno-semantic-interposition \
	-Wall -Wextra -Wshadow -Wvla -Wformat=2 \
	-Wstrict-prototypes -Wno-unused-parameter -Wno-format-nonliteral $(WERROR)

# The library. The programs link it statically, since they also use what it does not export.

lib_LTLIBRARIES = libpercept.la
libpercept_la_SOURCES =
libpercept_la_LIBADD = libinternal.la
libpercept_la_LDFLAGS = -version-info 1:0:0 -export-symbols-regex '^percept_' -no-undefined
pkgconfig_DATA = percept.pc

noinst_LTLIBRARIES = libinternal.la libstore.la
libinternal_la_SOURCES =
libinternal_la_LIBADD = $(LIBRARY_LIBS) -lm
libstore_la_SOURCES =
libstore_la_LIBADD = $(STORE_LIBS)

bin_PROGRAMS = perceptd percept
perceptd_SOURCES =
perceptd_LDADD = libservice.la libstore.la libinternal.la $(SERVER_LIBS)
percept_SOURCES =
percept_LDADD = libservice.la libstore.la libinternal.la $(CLI_LIBS)

embedded_files =
CLEANFILES =
EXTRA_DIST = quickstart debian pyproject.toml

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

# Each folder adds its own files, and includes the fragments of the folders inside it.
include include/percept/local.mk
include src/core/local.mk
include src/image/local.mk
include src/geometry/local.mk
include src/nn/local.mk
include src/scene/local.mk
include src/model/local.mk
include src/tasks/local.mk
include src/store/local.mk
include src/service/local.mk
include src/server/local.mk
include src/web/local.mk
include src/cli/local.mk
include clients/local.mk
include docs/local.mk
include etc/local.mk
include man/local.mk
include models/local.mk
include systemd/local.mk
include tests/local.mk
