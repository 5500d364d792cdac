/* SPDX-License-Identifier: MIT */
/* The site's settings for one node: ib.conf, and what OneSlurm adds. See ib.conf(5). */
#pragma once

#include "lib/base/ipv4.h"
#include "lib/model/finding.h"
#include "lib/model/key_table.h"
#include "lib/model/stack_table.h"

#define CONFIG_PATH SLURM_CONF_DIR "/ib.conf"
#define ALL_HOSTS "all"

enum {
	UNSET = -1,
	NEVER = -1,
	CONFIG_SIZE_MAX = 1 << 20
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
	DEVICES_LIBRARY, /* only as DefaultDevices */
	DEVICES_LIST,
	DEVICES_MAP,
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

struct share_of_nodes {
	int count; /* or UNSET */
	bool is_percent;
};

/* An entry of Ignore or Critical: "ID", or "ID@DEVICE". */
struct finding_pattern {
	enum finding_id id;
	const char *device; /* NULL for any subject */
};

struct finding_patterns {
	ARRAY_OF(struct finding_pattern);
};

enum key {
#define AS_KEY(name, ...) KEY_##name,
	KEY_TABLE(AS_KEY) KEY_COUNT,
#undef AS_KEY
};

struct config {
#define AS_MEMBER(name, type, member, ...) type member;
	KEY_TABLE(AS_MEMBER)
#undef AS_MEMBER

	bool oneslurm_infiniband;
	struct ipv4 oneslurm_subnet;
	bool oneslurm_denied;	 /* its file exists, and this user may not read it */
	bool has_rdma_only_line; /* TCPFallback=no, for this node or any other */
	bool unusable; /* ib.conf is bad, so the node is not read and few settings count */
	const char *node_name;
	struct findings warnings;
	/* The value that won for each key, as it was written: see config_key_name. */
	const char *written[KEY_COUNT];
};

struct config_source {
	const char *path;
	const char *node_name;
	bool check_every_line; /* a bad line for other nodes gives the warning config-line */
	bool salvages;	       /* a bad file leaves what its good lines set, and not the defaults */
};

/* Returns 0, or -1 with "FILE:LINE: problem; remedy" in *error, and the defaults in *config. */
int config_parse(struct arena *arena, const struct config_source *source, const char *text,
		 struct config *config, const char **error);

/* Whether the site asks that a step which names no option be steered. */
bool config_steers(const struct config *config);
/* Whether a step that names no option is denied TCP. */
bool config_is_rdma_only(const struct config *config);
/* Whether Ignore names the finding, for every device. */
bool config_ignores(const struct config *config, enum finding_id id);
/* NULL for none. */
const char *config_baseline_dir(const struct config *config);
/* How long the hardware may take to answer. The rest of Timeout is kept for draining. */
double config_probe_seconds(const struct config *config);
