noinst_LTLIBRARIES = lib/libib.la
lib_libib_la_SOURCES = \
	lib/arena.c lib/arena.h \
	lib/candidates.c lib/candidates.h \
	lib/child.c lib/child.h \
	lib/clock.h \
	lib/config.c lib/config.h \
	lib/config_keys.c lib/config_keys.h \
	lib/file.c lib/file.h \
	lib/finding.c lib/finding.h \
	lib/health/cause.c lib/health/cause.h \
	lib/health/checkup.c lib/health/checkup.h \
	lib/health/drains.c lib/health/drains.h \
	lib/health/drains_file.c \
	lib/health/fields.c lib/health/fields.h \
	lib/health/history.c lib/health/history.h \
	lib/health/history_file.c \
	lib/health/judge.c lib/health/judge.h \
	lib/health/judge_ipoib.c \
	lib/health/judge_link.c \
	lib/health/judge_presence.c \
	lib/health/metrics.c lib/health/metrics.h \
	lib/health/scontrol.c lib/health/scontrol.h \
	lib/health_ids.h \
	lib/hosts.c lib/hosts.h \
	lib/ipoib.c lib/ipoib.h \
	lib/ipv4.c lib/ipv4.h \
	lib/node.c lib/node.h \
	lib/number.c lib/number.h \
	lib/oneslurm.c lib/oneslurm.h \
	lib/options.c lib/options.h \
	lib/pin.c lib/pin.h \
	lib/plan/choose.c lib/plan/choose.h \
	lib/plan/fence.c \
	lib/plan/memlock.c lib/plan/memlock.h \
	lib/plan/nearness.c lib/plan/nearness.h \
	lib/plan/plan.h \
	lib/plan/pool.c lib/plan/pool.h \
	lib/plan/stacks.c lib/plan/stacks.h \
	lib/plan/step.c \
	lib/plan/task.c \
	lib/plan/task_gpus.c lib/plan/task_gpus.h \
	lib/plan/ucx.c \
	lib/plan/ucx_devices.c lib/plan/ucx_devices.h \
	lib/plan/variables.c lib/plan/variables.h \
	lib/probe.c lib/probe.h \
	lib/read/addresses.c \
	lib/read/cpus.c \
	lib/read/gpus.c \
	lib/read/gres.c \
	lib/read/interfaces.c \
	lib/read/linkage.c \
	lib/read/links.c \
	lib/read/meters.c \
	lib/read/openmpi.c lib/read/openmpi.h \
	lib/read/pci.c \
	lib/read/ports.c \
	lib/read/read.c lib/read/read.h \
	lib/read/site.c \
	lib/read/verbs.c \
	lib/read/vpd.c \
	lib/store.c lib/store.h \
	lib/sysroot.c lib/sysroot.h \
	lib/text.c lib/text.h \
	lib/traffic.c lib/traffic.h \
	lib/ucx_tls.c lib/ucx_tls.h \
	lib/words.c lib/words.h
