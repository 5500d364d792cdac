status_deciding = \
	cli/status/cluster.h \
	cli/status/hostlist.c cli/status/hostlist.h \
	cli/status/judge.c \
	cli/status/leaves.c \
	cli/status/members.c \
	cli/status/peers.c \
	cli/status/rows.c cli/status/rows.h
cli_slurm_ib_SOURCES += cli/status/print.c cli/status/print.h cli/status/status.c $(status_deciding)
