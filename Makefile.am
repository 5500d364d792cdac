ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) \
	-DSLURM_CONF_DIR='"$(slurmconfdir)"' -DSLURM_PLUGIN_DIR='"$(slurmplugindir)"' \
	-DSLURM_RELEASE='"$(SLURM_RELEASE)"' -DSCONTROL_PATH='"$(SCONTROL)"' \
	-DPKGLIBEXEC_DIR='"$(pkglibexecdir)"' -DBIN_DIR='"$(bindir)"' -DSBIN_DIR='"$(sbindir)"' $(JSON_CFLAGS)
AM_CFLAGS = -std=gnu11 -fPIC -fno-semantic-interposition -ffunction-sections $(WARNING_CFLAGS) $(HARDENING_CFLAGS)
AM_LDFLAGS = -pie -Wl,-z,relro,-z,now -Wl,--gc-sections

bin_PROGRAMS =
sbin_PROGRAMS =
check_PROGRAMS =
unit_tests =
command_tests =
EXTRA_DIST = LICENSE
CLEANFILES =

include lib/local.mk
include probe/local.mk
include spank/local.mk
include prolog/local.mk
include conf/local.mk
include cli/local.mk
include cli/accounting/local.mk
include cli/ping/local.mk
include cli/ucx/local.mk
include cli/doctor/local.mk
include cli/status/local.mk
include cli/sweep/local.mk
include share/local.mk
include docs/local.mk
include tests/local.mk
