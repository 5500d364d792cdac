/* SPDX-License-Identifier: MIT */
#include "lib/model/options.h"

#include <strings.h>

#include "lib/base/number.h"
#include "lib/model/config_keys.h"
#include "lib/model/ucx_tls.h"

enum {
	RAILS_MAX = 1024,
	VALUE_MAX = 4096
};

static const char map_prefix[] = "map_hca:";

const struct option_spec option_specs[OPTION_COUNT] = {
	[OPTION_DEVICES] = { "ib-devices", "PORTS",
			     "[slurm-ib] InfiniBand ports for each task, with no TCP: auto "
			     "(nearest to its GPUs or CPUs), cpu, all, none, a list such as "
			     "mlx5_0,ib1, or map_hca:LIST (one entry for each local rank)" },
	[OPTION_RAILS] = { "ib-rails", "N", "[slurm-ib] at most N ports for a task in each plane" },
	[OPTION_TLS] = { "ib-tls", "VALUE", "[slurm-ib] set UCX_TLS to this" },
	[OPTION_STACKS] = { "ib-stacks", "LIST",
			    "[slurm-ib] also set variables for any of:" STACK_WORDS },
	[OPTION_REQUIRE] = { "ib-require", NULL, "[slurm-ib] fail rather than run without RDMA" },
	[OPTION_VERBOSE] = { "ib-verbose", NULL, "[slurm-ib] print each task's ports, and why" },
	[OPTION_REPORT] = { "ib-report", NULL,
			    "[slurm-ib] at the end, print the bytes that each node moved, by "
			    "network" },
};

static const char *set_devices(struct arena *arena, struct options *options, const char **value)
{
	/* Or else "auto," would be a device here, and the keyword to a step that inherits it. */
	*value = text_tidy_list(arena, *value);

	bool is_map = strncasecmp(*value, map_prefix, strlen(map_prefix)) == 0;

	options->patterns = (struct strings){ 0 };
	for (enum device_mode mode = 0; mode <= DEVICES_NONE; mode++) {
		if (strcasecmp(*value, device_mode_words[mode]) == 0) {
			options->mode = mode;
			*value = device_mode_words[mode];
			return NULL;
		}
	}
	const char *problem = config_parse_patterns(
		arena, *value + (is_map ? strlen(map_prefix) : 0), &options->patterns);
	if (problem && strchr(*value, '['))
		return text_format(arena, "%s; slurm-ib ports lists the names", problem);
	if (problem)
		return "give auto, cpu, all, none, a list such as mlx5_0,mlx5_1:1, or "
		       "map_hca:LIST; slurm-ib ports lists the names";
	options->mode = is_map ? DEVICES_MAP : DEVICES_LIST;
	*value = text_format(arena, "%s%s", is_map ? map_prefix : "",
			     text_join(arena, &options->patterns, ","));
	return NULL;
}

static const char *set_value(struct arena *arena, struct options *options, enum option_id id,
			     const char **value)
{
	switch (id) {
	case OPTION_DEVICES:
		return set_devices(arena, options, value);
	case OPTION_RAILS:
		return number_parse_int(*value, RAILS_MAX, &options->rails) || !options->rails
			       ? "give a whole number from 1 to 1024"
			       : NULL;
	case OPTION_TLS:
		return ucx_tls_is_well_formed(*value) ? NULL
						      : "give UCX transports with commas and no "
							"spaces, such as rc,sm,self or ^tcp";
	default:
		return config_parse_stacks(arena, *value, &options->stacks);
	}
}

const char *options_set(struct arena *arena, struct options *options, enum option_id id,
			const char *value)
{
	/* A flag takes no memory, so --ib-require holds even where there is none. */
	if (!option_specs[id].argument) {
		options->given[id] = "";
		return NULL;
	}

	const char *raw = value ? value : "";
	const char *tidy = text_slice(arena, raw, strnlen(raw, VALUE_MAX));
	struct options changed = *options;
	const char *problem = raw[strlen(tidy)] ? "it is longer than 4096 bytes; shorten it"
						: set_value(arena, &changed, id, &tidy);

	if (problem)
		return text_format(arena, "--%s cannot be %s: %s", option_specs[id].name,
				   text_quoted(arena, raw), problem);
	changed.given[id] = tidy;
	*options = changed;
	return NULL;
}

bool options_choose(const struct options *options)
{
	const char *const *given = options->given;

	return given[OPTION_DEVICES] || given[OPTION_REQUIRE] || given[OPTION_RAILS] ||
	       given[OPTION_TLS] || given[OPTION_STACKS];
}

enum device_mode options_mode(const struct options *options, const struct config *config)
{
	if (options->given[OPTION_DEVICES])
		return options->mode;
	if (config->default_devices == DEVICES_LIBRARY ||
	    (config->default_devices == DEVICES_NONE && options_choose(options)))
		return DEVICES_AUTO;
	return config->default_devices;
}

bool options_steer(const struct options *options, const struct config *config)
{
	return options_mode(options, config) != DEVICES_NONE &&
	       (options_choose(options) || config_steers(config));
}

bool options_insist(const struct options *options)
{
	if (options->given[OPTION_DEVICES])
		return options->mode != DEVICES_NONE;
	return options->given[OPTION_REQUIRE];
}

enum step_kind options_step_kind(const struct options *options, const struct config *config)
{
	if (options_insist(options))
		return options->given[OPTION_REQUIRE] ? STEP_REQUIRED : STEP_RDMA_ONLY;
	return config_is_rdma_only(config) && options_mode(options, config) != DEVICES_NONE
		       ? STEP_RDMA_ONLY
		       : STEP_PLAIN;
}

unsigned options_stacks(const struct options *options, const struct config *config)
{
	bool gets_all = options_insist(options) && !config->written[KEY_Stacks];

	return (gets_all ? RDMA_STACKS : config->stacks) | options->stacks;
}

bool options_leave_nccl_open(const struct options *options, const struct config *config)
{
	return options_steer(options, config) && !config->written[KEY_Stacks] &&
	       !(options_stacks(options, config) & STACK_NCCL);
}
