noinst_PROGRAMS = spank/spank_ib.so
spank_spank_ib_so_SOURCES = \
	spank/context.c \
	spank/het_options.c \
	spank/hooks.c \
	spank/log_user.c \
	spank/memlock.c \
	spank/network.c \
	spank/parked_socket.c \
	spank/plugin.h \
	spank/step.c \
	spank/submit.c \
	spank/syslog.c \
	spank/task.c \
	spank/watch.c
spank_spank_ib_so_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CPPFLAGS)
spank_spank_ib_so_LDADD = $(LAYERS)
spank_spank_ib_so_LDFLAGS = -shared -Wl,-soname,spank_ib.so -Wl,-z,relro,-z,now -Wl,--gc-sections \
	-Wl,--version-script=$(srcdir)/spank/spank_ib.map
EXTRA_spank_spank_ib_so_DEPENDENCIES = spank/spank_ib.map
EXTRA_DIST += spank/spank_ib.map

# A bare module, put in place by rename: slurmd keeps the old one mapped, and steps load it anew.
install-exec-local: spank/spank_ib.so
	$(MKDIR_P) "$(DESTDIR)$(slurmplugindir)"
	$(INSTALL_DATA) spank/spank_ib.so "$(DESTDIR)$(slurmplugindir)/.spank_ib.new"
	mv -f "$(DESTDIR)$(slurmplugindir)/.spank_ib.new" "$(DESTDIR)$(slurmplugindir)/spank_ib.so"

uninstall-local:
	rm -f "$(DESTDIR)$(slurmplugindir)/spank_ib.so"
