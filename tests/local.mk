if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
endif

unit_tests += \
	tests/unit/test_children \
	tests/unit/test_choice \
	tests/unit/test_config \
	tests/unit/test_drains \
	tests/unit/test_ending \
	tests/unit/test_environment \
	tests/unit/test_fabric \
	tests/unit/test_files \
	tests/unit/test_gpus \
	tests/unit/test_health \
	tests/unit/test_hosts \
	tests/unit/test_lives \
	tests/unit/test_memlock \
	tests/unit/test_openmpi_ban \
	tests/unit/test_probe \
	tests/unit/test_selftest \
	tests/unit/test_tcp \
	tests/unit/test_text \
	tests/unit/test_traffic
tests_unit_test_config_SOURCES = tests/unit/test_config.c cli/pin.c
tests_unit_test_lives_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=time,--wrap=read_facts,--wrap=probe_run \
	-Wl,--wrap=file_replace_at,--wrap=file_replace_durably_at,--wrap=child_call \
	-Wl,--wrap=slurm_ask_node,--wrap=slurm_ask_cluster,--wrap=slurm_ask_started \
	-Wl,--wrap=slurm_drain,--wrap=slurm_undrain,--wrap=slurm_set_comment
LDADD = probe/libprobe.a $(LAYERS) $(CMOCKA_LIBS)

case_files = \
	tests/cases/drivers.toml \
	tests/cases/environment.toml \
	tests/cases/field-health.toml \
	tests/cases/field-jobs.toml \
	tests/cases/gate.toml \
	tests/cases/health.toml \
	tests/cases/ports.toml \
	tests/cases/steps.toml
command_tests += \
	tests/command/bad-config.bats \
	tests/command/baseline.bats \
	tests/command/boot.bats \
	tests/command/card-faults.bats \
	tests/command/config.bats \
	tests/command/controller.bats \
	tests/command/fabric.bats \
	tests/command/firmware.bats \
	tests/command/ipoib.bats \
	tests/command/job-prolog.bats \
	tests/command/layers.bats \
	tests/command/ports.bats \
	tests/command/probe.bats \
	tests/command/prolog.bats \
	tests/command/release.bats \
	tests/command/selftest.bats \
	tests/command/severity.bats \
	tests/command/snapshot.bats \
	tests/command/state.bats \
	tests/command/upgrade.bats

TESTS = $(case_files) $(command_tests)
if HAVE_CMOCKA
TESTS += $(unit_tests)
endif
# Never a directory that the build has too: its logs would be packed, and pass for tests already run.
EXTRA_DIST += $(case_files) $(command_tests) \
	tests/cases/machines \
	tests/cases/mknode.py \
	tests/cases/run \
	tests/command/common.bash \
	tests/command/count-opens \
	tests/command/fake-scontrol \
	tests/command/release-766ad79 \
	tests/command/release-c67f44a \
	tests/command/run \
	tests/command/sinfo \
	tests/command/squeue \
	tests/command/state-1 \
	tests/unit/planning.h \
	tests/unit/scratch.h \
	tests/unit/unit.h

AM_TESTS_ENVIRONMENT = export BUILD='$(abs_builddir)' CMOCKA_MESSAGE_OUTPUT=TAP PYTHONDONTWRITEBYTECODE=1;
TEST_EXTENSIONS = .bats .toml
tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(tap_driver)
BATS_LOG_DRIVER = $(tap_driver)
BATS_LOG_COMPILER = $(srcdir)/tests/command/run
TOML_LOG_DRIVER = $(tap_driver)
TOML_LOG_COMPILER = $(srcdir)/tests/cases/run cli/slurm-ib
