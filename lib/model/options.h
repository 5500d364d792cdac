/* SPDX-License-Identifier: MIT */
/* The --ib-* options of srun, sbatch, salloc and slurm-ib plan. */
#pragma once

#include "lib/model/config.h"

enum option_id {
	OPTION_DEVICES,
	OPTION_RAILS,
	OPTION_TLS,
	OPTION_STACKS,
	OPTION_REQUIRE,
	OPTION_VERBOSE,
	OPTION_REPORT,
	OPTION_COUNT,
};

struct option_spec {
	const char *name;     /* "ib-devices" */
	const char *argument; /* NULL for a flag */
	const char *help;
};

extern const struct option_spec option_specs[OPTION_COUNT];

/* Zeroed, no option is given. */
struct options {
	const char *given[OPTION_COUNT]; /* the value, tidied; "" for a flag; NULL if not given */
	enum device_mode mode;
	struct strings patterns;
	int rails;
	unsigned stacks;
};

enum step_kind {
	STEP_PLAIN,	/* it keeps TCP as a fallback */
	STEP_RDMA_ONLY, /* it has none */
	STEP_REQUIRED,	/* it has none, and would rather fail than run without RDMA */
};

/* The last value wins. Returns NULL, or a line that names the option, the value and the remedy. */
const char *options_set(struct arena *arena, struct options *options, enum option_id id,
			const char *value);

/* Whether an option chooses something, as all but --ib-verbose and --ib-report do. */
bool options_choose(const struct options *options);
/* Whether the step or the site has asked that the libraries' variables be set. */
bool options_steer(const struct options *options, const struct config *config);
/* How ports are chosen, once the site's default is taken into account. Never DEVICES_LIBRARY. */
enum device_mode options_mode(const struct options *options, const struct config *config);
/* Whether the step names --ib-devices or --ib-require, and so is refused without a port. */
bool options_insist(const struct options *options);
enum step_kind options_step_kind(const struct options *options, const struct config *config);
/* The stacks that a step gets in any case. */
unsigned options_stacks(const struct options *options, const struct config *config);
/* Whether nobody has decided on the nccl stack, so that the node's ports may. */
bool options_leave_nccl_open(const struct options *options, const struct config *config);
