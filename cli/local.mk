bin_PROGRAMS += cli/slurm-ib
cli_slurm_ib_SOURCES = \
	cli/check.c \
	cli/commands.c cli/commands.h \
	cli/config.c \
	cli/document.c cli/document.h \
	cli/ipoib.c cli/ipoib.h \
	cli/ipoib_hosts.c \
	cli/main.c \
	cli/history_view.c cli/history_view.h \
	cli/mirror.c cli/mirror.h \
	cli/output.c cli/output.h \
	cli/pin.c cli/pin.h \
	cli/plan.c \
	cli/ports.c cli/ports.h \
	cli/ports_tree.c \
	cli/selftest.c \
	cli/snapshot.c
cli_slurm_ib_LDADD = $(LAYERS) $(JSON_LIBS)
