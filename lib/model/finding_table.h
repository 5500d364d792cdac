/* SPDX-License-Identifier: MIT */
/*
 * Every finding: its name in the source, its id, what its subject is, and its traits.
 * docs/findings.md has each one's cause and remedy.
 */
#pragma once

enum subject_kind {
	SUBJECT_NODE,
	SUBJECT_PORT,
	SUBJECT_CARD, /* a PCI address */
	SUBJECT_INTERFACE,
	SUBJECT_SETTING, /* a key, an option, a variable or a piece of software */
};

enum finding_trait {
	ABOUT_HEALTH = 1 << 0, /* Ignore and Critical may name it, and so may a drain */
	WEAR = 1 << 1,	       /* it counts past events, so it lapses by itself */
};

/* clang-format off */
#define FINDING_TABLE(ROW) \
	/* A node's health */ \
	ROW(HCA_NO_DRIVER, "hca-no-driver", CARD, ABOUT_HEALTH) \
	ROW(TOO_FEW_PORTS, "too-few-ports", NODE, ABOUT_HEALTH) \
	ROW(PORT_MISSING, "port-missing", PORT, ABOUT_HEALTH) \
	ROW(PORT_DOWN, "port-down", PORT, ABOUT_HEALTH) \
	ROW(PORT_INIT, "port-init", PORT, ABOUT_HEALTH) \
	ROW(RATE_LOW, "rate-low", PORT, ABOUT_HEALTH) \
	ROW(PCIE_NARROW, "pcie-narrow", PORT, ABOUT_HEALTH) \
	ROW(PCIE_SLOW, "pcie-slow", PORT, ABOUT_HEALTH) \
	ROW(PKEY_MISSING, "pkey-missing", PORT, ABOUT_HEALTH) \
	ROW(VERBS_UNUSABLE, "verbs-unusable", PORT, ABOUT_HEALTH) \
	ROW(LINK_FLAPPING, "link-flapping", PORT, ABOUT_HEALTH | WEAR) \
	ROW(LINK_ERRORS, "link-errors", PORT, ABOUT_HEALTH | WEAR) \
	ROW(NO_TRAFFIC, "no-traffic", PORT, ABOUT_HEALTH) \
	ROW(PORT_SLOW, "port-slow", PORT, 0) \
	ROW(HCA_FAULT, "hca-fault", PORT, ABOUT_HEALTH) \
	ROW(PCIE_ERRORS, "pcie-errors", PORT, ABOUT_HEALTH) \
	ROW(BOND_DEGRADED, "bond-degraded", INTERFACE, ABOUT_HEALTH) \
	ROW(PORT_ISOLATED, "port-isolated", PORT, ABOUT_HEALTH) \
	ROW(CABLE_MOVED, "cable-moved", PORT, ABOUT_HEALTH) \
	ROW(SM_SILENT, "sm-silent", PORT, ABOUT_HEALTH) \
	ROW(IPOIB_MISSING, "ipoib-missing", INTERFACE, ABOUT_HEALTH) \
	ROW(IPOIB_DOWN, "ipoib-down", INTERFACE, ABOUT_HEALTH) \
	ROW(IPOIB_ADDRESS, "ipoib-address", INTERFACE, ABOUT_HEALTH) \
	ROW(ROCE_ADDRESS, "roce-address", PORT, ABOUT_HEALTH) \
	ROW(MTU_DIFFERS, "mtu-differs", PORT, ABOUT_HEALTH) \
	ROW(PROBE_TIMEOUT, "probe-timeout", NODE, ABOUT_HEALTH) \
	ROW(PROBE_FAILED, "probe-failed", NODE, ABOUT_HEALTH) \
	ROW(FIRMWARE_DIFFERS, "firmware-differs", PORT, ABOUT_HEALTH) \
	ROW(COUNTER_SATURATED, "counter-saturated", PORT, ABOUT_HEALTH) \
	ROW(CONFIG_LINE, "config-line", SETTING, ABOUT_HEALTH) \
	ROW(RECORD_UNWRITTEN, "record-unwritten", SETTING, 0) \
	/* A job */ \
	ROW(BAD_OPTION, "bad-option", SETTING, 0) \
	ROW(CONFIG_INVALID, "config-invalid", SETTING, 0) \
	ROW(DEVICES_NO_RDMA, "devices-no-rdma", SETTING, 0) \
	ROW(DEVICES_UNUSABLE, "devices-unusable", SETTING, 0) \
	ROW(DEVICES_TOO_MANY, "devices-too-many", SETTING, 0) \
	ROW(ENV_OVERRIDDEN, "env-overridden", SETTING, 0) \
	ROW(NETWORK_DEVNAME, "network-devname", SETTING, 0) \
	ROW(OPENMPI_BANS_UCX, "openmpi-bans-ucx", SETTING, 0) \
	ROW(OPTIONS_DIFFER, "options-differ", SETTING, 0) \
	ROW(STACK_NO_RDMA, "stack-no-rdma", SETTING, 0) \
	ROW(TLS_NO_GPU, "tls-no-gpu", SETTING, 0) \
	ROW(TLS_NO_RDMA, "tls-no-rdma", SETTING, 0) \
	ROW(UNKNOWN_DEVICE, "unknown-device", SETTING, 0) \
	ROW(FABRIC_AMBIGUOUS, "fabric-ambiguous", NODE, 0) \
	ROW(MEMLOCK_LOW, "memlock-low", NODE, 0) \
	ROW(MIXED_NODES, "mixed-nodes", NODE, 0) \
	ROW(NODE_UNHEALTHY, "node-unhealthy", NODE, 0) \
	ROW(NO_USABLE_PORT, "no-usable-port", NODE, 0) \
	ROW(LINK_TROUBLE, "link-trouble", PORT, 0) \
	ROW(TRAFFIC_ON_ETHERNET, "traffic-on-ethernet", NODE, 0) \
	/* slurm-ib doctor */ \
	ROW(ACS_ON, "acs-on", PORT, 0) \
	ROW(EPILOG_UNSET, "epilog-unset", SETTING, 0) \
	ROW(GPUDIRECT_OFF, "gpudirect-off", SETTING, 0) \
	ROW(MEMLOCK_PROPAGATED, "memlock-propagated", SETTING, 0) \
	ROW(MPI_DEFAULT, "mpi-default", SETTING, 0) \
	ROW(NCCL_PKEY, "nccl-pkey", SETTING, 0) \
	ROW(NO_UNDRAIN, "no-undrain", SETTING, 0) \
	ROW(OPENMPI_NO_PMIX, "openmpi-no-pmix", SETTING, 0) \
	ROW(OPENMPI_NO_UCX, "openmpi-no-ucx", SETTING, 0) \
	ROW(OPENMPI_SKIPS_UCX, "openmpi-skips-ucx", SETTING, 0) \
	ROW(PLUGIN_BROKEN, "plugin-broken", SETTING, 0) \
	ROW(PLUGIN_ORDER, "plugin-order", SETTING, 0) \
	ROW(PLUGIN_RELEASE, "plugin-release", SETTING, 0) \
	ROW(PLUGIN_UNLISTED, "plugin-unlisted", SETTING, 0) \
	ROW(PMIX_MISSING, "pmix-missing", SETTING, 0) \
	ROW(PMIX_PLUGIN_MISSING, "pmix-plugin-missing", SETTING, 0) \
	ROW(PROGRAM_MISSING, "program-missing", SETTING, 0) \
	ROW(PROLOG_LATE, "prolog-late", SETTING, 0) \
	ROW(PROLOG_UNSET, "prolog-unset", SETTING, 0) \
	ROW(REGISTER_FAILED, "register-failed", PORT, 0) \
	ROW(REQUEUE_HELD, "requeue-held", SETTING, 0) \
	ROW(SLURMD_MEMLOCK, "slurmd-memlock", SETTING, 0) \
	ROW(SLURMDBD_UNREACHABLE, "slurmdbd-unreachable", SETTING, 0) \
	ROW(STEERING_OFF, "steering-off", SETTING, 0) \
	ROW(UCX_FAILED, "ucx-failed", SETTING, 0) \
	ROW(UCX_NO_RDMA, "ucx-no-rdma", SETTING, 0) \
	ROW(UVERBS_DENIED, "uverbs-denied", PORT, 0) \
	ROW(UVERBS_MISSING, "uverbs-missing", PORT, 0) \
	ROW(CONFIG_WRITABLE, "config-writable", SETTING, 0) \
	/* slurm-ib status */ \
	ROW(NODE_DIFFERS, "node-differs", NODE, 0) \
	ROW(RAILS_CROSSED, "rails-crossed", NODE, 0) \
	/* slurm-ib ping, sweep and ipoib */ \
	ROW(BANDWIDTH_LOW, "bandwidth-low", NODE, 0) \
	ROW(DATA_DAMAGED, "data-damaged", NODE, 0) \
	ROW(LANES_UNKNOWN, "lanes-unknown", NODE, 0) \
	ROW(NODE_SLOW, "node-slow", NODE, 0) \
	ROW(NOT_SWEPT, "not-swept", NODE, 0) \
	ROW(ONE_NODE, "one-node", NODE, 0) \
	ROW(PEER_UNREACHABLE, "peer-unreachable", NODE, 0) \
	ROW(PORTS_DIFFER, "ports-differ", NODE, 0) \
	ROW(RAILS_NOT_JOINED, "rails-not-joined", NODE, 0) \
	ROW(RANK_LOST, "rank-lost", NODE, 0) \
	ROW(TCP_USED, "tcp-used", NODE, 0) \
	ROW(IPOIB_COLLISION, "ipoib-collision", INTERFACE, 0)
/* clang-format on */
