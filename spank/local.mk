noinst_LTLIBRARIES += spank/spank_ib.la
spank_spank_ib_la_SOURCES = \
	spank/hooks.c \
	spank/network.c \
	spank/plugin.h \
	spank/report.c \
	spank/step.c \
	spank/submit.c \
	spank/task.c \
	spank/tell.c
spank_spank_ib_la_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
spank_spank_ib_la_LIBADD = lib/libib.la
spank_spank_ib_la_LDFLAGS = -module -avoid-version -shared -rpath $(slurmplugindir) \
	-Wl,-z,relro,-z,now -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/spank/spank_ib.map
EXTRA_spank_spank_ib_la_DEPENDENCIES = spank/spank_ib.map
EXTRA_DIST += spank/spank_ib.map

# A bare module, put in place by rename: slurmd keeps the old one mapped, and steps load it anew.
install-exec-local: spank/spank_ib.la
	$(MKDIR_P) "$(DESTDIR)$(slurmplugindir)"
	$(INSTALL_DATA) spank/.libs/spank_ib.so "$(DESTDIR)$(slurmplugindir)/.spank_ib.new"
	mv -f "$(DESTDIR)$(slurmplugindir)/.spank_ib.new" "$(DESTDIR)$(slurmplugindir)/spank_ib.so"

uninstall-local:
	rm -f "$(DESTDIR)$(slurmplugindir)/spank_ib.so"
