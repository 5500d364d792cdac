/* SPDX-License-Identifier: MIT */
/*
 * Every key of ib.conf: its name, its member of struct config, the form of its value, and its
 * default. config_keys.c has a function set_FORM for each form.
 */
#pragma once

/* clang-format off */
#define KEY_TABLE(ROW) \
	ROW(Devices, struct strings, devices, wanted, { 0 }) \
	ROW(ExcludeDevices, struct strings, exclude_devices, unwanted, { 0 }) \
	ROW(LinkLayer, enum link_layer, link_layer, link_layer, LINK_INFINIBAND) \
	/* Jobs */ \
	ROW(DefaultDevices, enum device_mode, default_devices, device_mode, DEVICES_LIBRARY) \
	ROW(TCPFallback, int, tcp_fallback, no_yes, UNSET) \
	ROW(Stacks, unsigned, stacks, stacks, STACK_UCX | STACK_OPENMPI) \
	ROW(RDMANodes, const char *, rdma_nodes, hosts, NULL) \
	ROW(UCXTransports, const char *, ucx_transports, transports, "^tcp") \
	ROW(Memlock, enum memlock_mode, memlock, memlock, MEMLOCK_RAISE) \
	ROW(MemlockMin, uint64_t, memlock_min, size, 1 << 30) \
	ROW(TrafficWarn, uint64_t, traffic_warn, size_or_never, 64 << 20) \
	/* Health */ \
	ROW(MinPorts, int, min_ports, count, UNSET) \
	ROW(MinRate, double, min_rate, decimal, 0) \
	ROW(MinPCIeWidth, int, min_pcie_width, count, 0) \
	ROW(MinPCIeSpeed, double, min_pcie_speed, decimal, 0) \
	ROW(PKey, int, pkey, pkey, 0) \
	ROW(Firmware, struct strings, firmware, patterns, { 0 }) \
	ROW(IPoIBSubnet, struct ipv4, ipoib_subnet, subnet, { 0 }) \
	ROW(IPoIBInterface, const char *, ipoib_interface, ipoib_interface, NULL) \
	ROW(EthernetInterface, const char *, ethernet_interface, interface, NULL) \
	ROW(Fabric, int, fabric, no_yes, true) \
	ROW(SelfTest, int, selftest, no_yes, true) \
	/* Draining */ \
	ROW(Action, enum action, action, action, ACTION_DRAIN) \
	ROW(Ignore, struct finding_patterns, ignore, findings, { 0 }) \
	ROW(Critical, struct finding_patterns, critical, findings, { 0 }) \
	ROW(FailJobs, enum fail_jobs, fail_jobs, fail_jobs, FAIL_MULTINODE) \
	ROW(GraceTime, double, grace_time, grace_time, 5) \
	ROW(Timeout, double, timeout, timeout, 8) \
	ROW(UndrainAfter, int, undrain_after, undrain_after, 300) \
	ROW(MaxDrained, struct share_of_nodes, max_drained, share, { .count = UNSET }) \
	ROW(Publish, int, publish, no_yes, true) \
	ROW(StateDir, const char *, state_dir, path, "/run/slurm-ib") \
	ROW(BaselineDir, const char *, baseline_dir, path_or_none, "/var/lib/slurm-ib") \
	ROW(MetricsFile, const char *, metrics_file, path, NULL) \
	ROW(Scontrol, const char *, scontrol, path, SCONTROL_PATH)
/* clang-format on */
