status_deciding = \
	cli/status/cluster.h \
	cli/status/hostlist.c cli/status/hostlist.h \
	cli/status/judge.c \
	cli/status/leaves.c \
	cli/status/members.c \
	cli/status/peers.c \
	cli/status/ports.c \
	cli/status/rows.c cli/status/rows.h
cli_slurm_ib_SOURCES += cli/status/print.c cli/status/print.h cli/status/status.c $(status_deciding)

unit_tests += tests/unit/test_status
tests_unit_test_status_SOURCES = tests/unit/test_status.c $(status_deciding)
command_tests += tests/command/status.bats tests/command/display.bats tests/command/faulty-ports.bats
EXTRA_DIST += tests/command/alerts.yml tests/command/on-terminal
