sweep_logic = \
	cli/sweep/evidence.c \
	cli/sweep/report.c cli/sweep/report.h \
	cli/sweep/rounds.c \
	cli/sweep/sweep.h \
	cli/sweep/verdict.c
cli_slurm_ib_SOURCES += $(sweep_logic) \
	cli/sweep/nodes.c \
	cli/sweep/request.h \
	cli/sweep/step.c \
	cli/sweep/sweep.c

unit_tests += tests/unit/test_sweep
tests_unit_test_sweep_SOURCES = tests/unit/test_sweep.c $(sweep_logic) $(ping_logic) \
	cli/document.c cli/output.c cli/ping/wire.c cli/status/hostlist.c
tests_unit_test_sweep_LDADD = $(LDADD) $(JSON_LIBS)
command_tests += tests/command/sweep.bats
EXTRA_DIST += tests/command/fake-srun
