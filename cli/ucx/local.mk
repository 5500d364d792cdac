if HAVE_UCX
pkglibexec_PROGRAMS += cli/ucx/slurm-ib-ucx
endif
cli_ucx_slurm_ib_ucx_SOURCES = \
	$(ping_logic) \
	cli/commands.c \
	cli/document.c \
	cli/output.c \
	cli/ping/arguments.c \
	cli/ping/report.c cli/ping/report.h \
	cli/ping/wire.c \
	cli/status/hostlist.c \
	cli/ucx/job.c cli/ucx/job.h \
	cli/ucx/main.c \
	cli/ucx/measure.c cli/ucx/measure.h \
	cli/ucx/run.c cli/ucx/run.h \
	cli/ucx/serve.c cli/ucx/serve.h \
	cli/ucx/transports.c cli/ucx/transports.h \
	cli/ucx/watchdog.c cli/ucx/watchdog.h \
	cli/ucx/worker.c cli/ucx/worker.h
cli_ucx_slurm_ib_ucx_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)
cli_ucx_slurm_ib_ucx_LDADD = $(LAYERS) $(JSON_LIBS) $(UCX_LIBS) $(PMIX_LIBS)
