AM_CPPFLAGS += -DBIN_DIR='"$(bindir)"'

cli_slurm_ib_SOURCES += \
	cli/ping.c \
	cli/ucx/lanes.c cli/ucx/lanes.h \
	cli/ucx/locate.c cli/ucx/locate.h \
	cli/ucx/options.c cli/ucx/options.h

# These know nothing of UCX or PMIx, so they are tested even where the helper is left out.
ping_logic = \
	cli/ucx/lanes.c cli/ucx/lanes.h \
	cli/ucx/pairing.c cli/ucx/pairing.h \
	cli/ucx/records.c cli/ucx/records.h \
	cli/ucx/verdict.c cli/ucx/verdict.h

if HAVE_UCX
pkglibexec_PROGRAMS = cli/ucx/slurm-ib-ucx
endif
cli_ucx_slurm_ib_ucx_SOURCES = \
	$(ping_logic) \
	cli/commands.c \
	cli/document.c \
	cli/output.c \
	cli/ucx/job.c cli/ucx/job.h \
	cli/ucx/main.c \
	cli/ucx/measure.c cli/ucx/measure.h \
	cli/ucx/options.c \
	cli/ucx/report.c cli/ucx/report.h \
	cli/ucx/run.c cli/ucx/run.h \
	cli/ucx/transports.c cli/ucx/transports.h \
	cli/ucx/watchdog.c cli/ucx/watchdog.h \
	cli/ucx/worker.c cli/ucx/worker.h
cli_ucx_slurm_ib_ucx_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)
cli_ucx_slurm_ib_ucx_LDADD = lib/libib.la $(JSON_LIBS) $(UCX_LIBS) $(PMIX_LIBS)

unit_tests += tests/unit/test_ping
tests_unit_test_ping_SOURCES = tests/unit/test_ping.c $(ping_logic)
command_tests += tests/command/ping.bats
