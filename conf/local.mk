# Installing switches nothing on: the administrator links or copies these in.
dist_pkgdata_DATA = conf/ib.conf
pkgdata_DATA = conf/slurm-ib.conf conf/slurm.conf
EXTRA_DIST += conf/slurm-ib.conf.in conf/slurm.conf.in
CLEANFILES += conf/slurm-ib.conf conf/slurm.conf

fill_in_paths = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
	-e 's|@sbindir[@]|$(sbindir)|g' -e 's|@pkgdatadir[@]|$(pkgdatadir)|g' \
	-e 's|@pkglibexecdir[@]|$(pkglibexecdir)|g' -e 's|@VERSION[@]|$(VERSION)|g' \
	-e 's|@slurmplugindir[@]|$(slurmplugindir)|g' -e 's|@slurmconfdir[@]|$(slurmconfdir)|g' \
	-e 's|@SCONTROL[@]|$(SCONTROL)|g' -e 's|@docdir[@]|$(docdir)|g' $(srcdir)/$@.in >$@

conf/slurm-ib.conf: conf/slurm-ib.conf.in Makefile
	$(fill_in_paths)
conf/slurm.conf: conf/slurm.conf.in Makefile
	$(fill_in_paths)
