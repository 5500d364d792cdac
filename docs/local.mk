# Templates, so that the pages show the configured paths.
man_MANS = docs/man/slurm-ib.1 docs/man/ib.conf.5 docs/man/spank_ib.8 docs/man/slurm-ib-prolog.8
EXTRA_DIST += $(man_MANS:=.in)
CLEANFILES += $(man_MANS)

$(man_MANS): docs/man/%: docs/man/%.in Makefile
	$(fill_in_paths)

command_tests += tests/command/manual.bats

dist_doc_DATA = LICENSE NEWS.md README.md
guidesdir = $(docdir)/docs
dist_guides_DATA = \
	docs/fabric.md \
	docs/findings.md \
	docs/formats.md \
	docs/how-it-works.md \
	docs/ideas.md \
	docs/install.md \
	docs/lab.md \
	docs/measurements.md \
	docs/monitoring.md \
	docs/new-cluster.md \
	docs/operating.md \
	docs/tested.md \
	docs/users.md
