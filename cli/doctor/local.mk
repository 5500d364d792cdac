doctor_layers = \
	cli/doctor/acs.c \
	cli/doctor/ask.c cli/doctor/ask.h \
	cli/doctor/fabric.c \
	cli/doctor/facts.h \
	cli/doctor/gpu.c \
	cli/doctor/layers.h \
	cli/doctor/openmpi.c \
	cli/doctor/pmix.c \
	cli/doctor/setup.c \
	cli/doctor/slurm.c cli/doctor/slurm.h \
	cli/doctor/ucx.c \
	cli/doctor/verbs.c
cli_slurm_ib_SOURCES += cli/doctor/doctor.c $(doctor_layers)

unit_tests += tests/unit/test_doctor
tests_unit_test_doctor_SOURCES = \
	tests/unit/test_doctor.c $(doctor_layers) cli/ping/lanes.c
command_tests += tests/command/doctor.bats
