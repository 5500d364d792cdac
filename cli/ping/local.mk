cli_slurm_ib_SOURCES += \
	cli/ping/arguments.c cli/ping/arguments.h \
	cli/ping/figures.c \
	cli/ping/lanes.c cli/ping/lanes.h \
	cli/ping/pairing.c \
	cli/ping/ping.c \
	cli/ping/ports.c \
	cli/ping/wire.c cli/ping/wire.h

# These know nothing of UCX or PMIx, so they are tested even where the helper is left out.
ping_logic = \
	cli/ping/figures.c cli/ping/figures.h \
	cli/ping/lanes.c cli/ping/lanes.h \
	cli/ping/pairing.c cli/ping/pairing.h \
	cli/ping/pass.h \
	cli/ping/ports.c cli/ping/ports.h \
	cli/ping/records.c cli/ping/records.h \
	cli/ping/verdict.c cli/ping/verdict.h

unit_tests += tests/unit/test_ping
tests_unit_test_ping_SOURCES = tests/unit/test_ping.c $(ping_logic)
command_tests += tests/command/ping.bats
