/* SPDX-License-Identifier: MIT */
/* The site's settings for one node: ib.conf, and what OneSlurm adds. See ib.conf(5). */
#pragma once

#include "lib/finding.h"
#include "lib/ipv4.h"
#include "lib/sysroot.h"

#define CONFIG_PATH SLURM_CONF_DIR "/ib.conf"

enum {
	UNSET = -1,
	NEVER = -1,
	CONFIG_SIZE_MAX = 1 << 20,
	CONFIG_KEYS_MAX = 32
};

enum link_layer {
	LINK_INFINIBAND,
	LINK_ETHERNET,
	LINK_OTHER,
};

enum device_mode {
	DEVICES_AUTO,
	DEVICES_CPU,
	DEVICES_ALL,
	DEVICES_NONE,
	DEVICES_LIST,
	DEVICES_MAP,
};

enum stack {
	STACK_UCX = 1 << 0,
	STACK_OPENMPI = 1 << 1,
	STACK_NCCL = 1 << 2,
	STACK_IPOIB = 1 << 3,
};

enum memlock_mode {
	MEMLOCK_RAISE,
	MEMLOCK_FORCE,
	MEMLOCK_WARN,
	MEMLOCK_FAIL,
	MEMLOCK_OFF,
};

enum action {
	ACTION_DRAIN,
	ACTION_REPORT,
};

enum fail_jobs {
	FAIL_MULTINODE,
	FAIL_ALL,
	FAIL_NONE,
};

/* What is not set is empty, NULL or 0, unless its comment says UNSET. */
struct config {
	struct strings devices, exclude_devices;
	enum link_layer link_layer;

	enum device_mode default_devices;
	int tcp_fallback; /* UNSET: see config_is_strict */
	unsigned stacks;
	const char *ucx_transports;
	enum memlock_mode memlock;
	uint64_t memlock_min;

	int min_ports; /* UNSET */
	double min_rate, min_pcie_speed;
	int min_pcie_width, pkey;
	struct strings firmware;
	struct ipv4 ipoib_subnet;
	const char *ipoib_interface, *ethernet_interface;

	enum action action;
	struct strings ignore;
	enum fail_jobs fail_jobs;
	double grace_time, timeout;
	int undrain_after; /* or NEVER */
	const char *state_dir, *metrics_file, *scontrol;

	bool oneslurm_infiniband;
	struct ipv4 oneslurm_subnet;
	bool oneslurm_denied; /* its file exists, and this user may not read it */
	bool has_strict_line; /* TCPFallback=no, for this node or any other */
	const char *node_name;
	struct findings warnings;
	/* The value that won for each key, as it was written: see config_key_name. */
	const char *written[CONFIG_KEYS_MAX];
};

struct config_source {
	const char *path;      /* NULL: CONFIG_PATH */
	const char *node_name; /* NULL: SLURMD_NODENAME, else the short host name */
	bool check_every_line; /* a bad line for other nodes gives the warning config-line */
};

/*
 * These return 0, or -1 with "FILE:LINE: problem; cure" in *error, and the defaults in *config.
 * A missing file means the defaults. Loading reads OneSlurm's file as well.
 */
int config_load(struct sysroot *root, const struct config_source *source, struct config *config,
		const char **error);
int config_parse(struct arena *arena, const struct config_source *source, const char *text,
		 struct config *config, const char **error);

/* Whether a step that names no option is denied TCP. */
bool config_is_strict(const struct config *config);
/* How long the hardware may take to answer. The rest of Timeout is kept for draining. */
double config_probe_seconds(const struct config *config);
