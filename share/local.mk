dist_pkgdata_SCRIPTS = share/sriov-wrapper
dist_pkgdata_DATA += share/alerts.yml share/dashboard.json
dist_pkglibexec_SCRIPTS = share/warn-if-in-use

completiondir = $(datadir)/bash-completion/completions
completion_DATA = share/slurm-ib
CLEANFILES += share/slurm-ib

share/slurm-ib: share/completion.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cat $(srcdir)/share/completion.bash >$@

command_tests += tests/command/build.bats tests/command/completion.bats tests/command/wrapper.bats

EXTRA_DIST += share/completion.bash conf/slurm-ib.spec \
	debian/changelog debian/control debian/copyright debian/dirs debian/postrm debian/prerm \
	debian/rules debian/source/format
