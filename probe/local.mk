pkglibexec_PROGRAMS = probe/slurm-ib-probe
probe_slurm_ib_probe_SOURCES = probe/main.c
probe_slurm_ib_probe_LDADD = probe/libprobe.a $(LAYERS)

# An archive, so that tests can call its parts.
noinst_LIBRARIES += probe/libprobe.a
probe_libprobe_a_SOURCES = \
	probe/answer.c probe/answer.h \
	probe/describe.c \
	probe/events/devlink.c probe/events/devlink.h \
	probe/events/events.c probe/events/events.h \
	probe/events/kernel_log.c probe/events/kernel_log.h \
	probe/fabric/mad.c probe/fabric/mad.h \
	probe/fabric/round.c probe/fabric/round.h \
	probe/fabric/survey.c probe/fabric/survey.h \
	probe/fabric/umad.c probe/fabric/umad.h \
	probe/last_verdict.c probe/last_verdict.h \
	probe/libibverbs.c probe/libibverbs.h \
	probe/node/addresses.c \
	probe/node/bus.c \
	probe/node/cables.c \
	probe/node/cpus.c \
	probe/node/gpus.c \
	probe/node/gres.c \
	probe/node/interfaces.c \
	probe/node/link_events.c probe/node/link_events.h \
	probe/node/links.c \
	probe/node/meters.c probe/node/meters.h \
	probe/node/pci.c \
	probe/node/pcie_path.c \
	probe/node/ports.c \
	probe/node/read.c probe/node/read.h \
	probe/node/roce.c \
	probe/node/verbs.c \
	probe/node/vpd.c \
	probe/parallel.c probe/parallel.h \
	probe/process.c probe/process.h \
	probe/selftest/endpoint.c probe/selftest/endpoint.h \
	probe/selftest/exchange.c probe/selftest/exchange.h \
	probe/selftest/rounds.c probe/selftest/rounds.h \
	probe/tasks.h \
	probe/tcp/diag.c probe/tcp/diag.h \
	probe/tcp/owners.c probe/tcp/owners.h \
	probe/tcp/peers.c probe/tcp/peers.h \
	probe/tcp/tally.c probe/tcp/tally.h \
	probe/trials.c \
	probe/watch.c
