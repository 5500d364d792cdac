accounting_deciding = \
	cli/accounting/inquiry.c cli/accounting/inquiry.h \
	cli/accounting/offenders.c cli/accounting/offenders.h
cli_slurm_ib_SOURCES += $(accounting_deciding) \
	cli/accounting/history.c \
	cli/accounting/job.c \
	cli/accounting/job_print.c cli/accounting/job_print.h \
	cli/accounting/query.c cli/accounting/query.h

unit_tests += tests/unit/test_accounting
tests_unit_test_accounting_SOURCES = tests/unit/test_accounting.c $(accounting_deciding) \
	cli/status/hostlist.c
command_tests += tests/command/accounting.bats tests/command/job-record.bats
EXTRA_DIST += tests/command/fake-accounting tests/command/sacct tests/command/sacctmgr
