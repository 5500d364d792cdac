/* SPDX-License-Identifier: MIT */
#include "lib/plan/job_nodes.h"

#include "lib/base/hosts.h"

enum {
	NODES_MAX = 65536
};

struct place_query {
	const struct config *config;
	char *const *environment;
};

/* Slurm puts one range in a name. A name with more is the user's, and could expand to gigabytes. */
static bool multiplies(const char *nodes)
{
	for (const char *at = strchr(nodes, ']'); at; at = strchr(at + 1, ']'))
		if (at[1 + strcspn(at + 1, ",[]")] == '[')
			return true;
	return false;
}

static int find_place(struct arena *arena, void *context)
{
	const struct place_query *place_query = context;
	const char *nodes = job_nodes(arena, place_query->environment);
	struct strings names = { 0 };
	size_t within = 0;

	if (!*nodes)
		nodes = place_query->config->node_name;
	if (hosts_problem(nodes) || multiplies(nodes) ||
	    hosts_expand(arena, nodes, NODES_MAX, &names))
		return JOB_OUTSIDE;
	FOR_EACH (name, &names)
		within += hosts_match(place_query->config->rdma_nodes, *name);
	return !within ? JOB_OUTSIDE : within == names.count ? JOB_WITHIN : JOB_MIXED;
}

/* A heterogeneous job has SLURM_JOB_NODELIST_HET_GROUP_N for each of its parts. */
static const char *node_list_in(const char *entry)
{
	return text_after(entry, "SLURM_JOB_NODELIST") && strchr(entry, '=')
		       ? strchr(entry, '=') + 1
		       : NULL;
}

const char *job_nodes(struct arena *arena, char *const *environment)
{
	struct text nodes = { 0 };

	for (char *const *entry = environment; entry && *entry; entry++)
		if (node_list_in(*entry))
			text_add_item(arena, &nodes, ",", node_list_in(*entry));
	return text_string(&nodes);
}

bool job_has_other_nodes(const struct config *config, char *const *environment)
{
	for (char *const *entry = environment; entry && *entry; entry++)
		if (node_list_in(*entry) && !text_is(node_list_in(*entry), config->node_name))
			return true;
	return false;
}

static bool list_ends_here(struct arena *arena, const struct config *config, const char *list)
{
	return list && !hosts_problem(list) && text_is(hosts_last(arena, list), config->node_name);
}

bool job_ends_here(struct arena *arena, const struct config *config, char *const *environment)
{
	const char *last_part = NULL;

	for (char *const *entry = environment; entry && *entry; entry++)
		if (node_list_in(*entry) &&
		    (!last_part || text_compare_naturally(*entry, last_part) > 0))
			last_part = *entry;
	return last_part && list_ends_here(arena, config, node_list_in(last_part));
}

bool job_step_ends_here(struct arena *arena, const struct config *config, char *const *environment)
{
	return list_ends_here(arena, config, environment_get(environment, "SLURM_STEP_NODELIST"));
}

enum job_place job_place_of(const struct config *config, char *const *environment)
{
	struct arena names = { 0 }; /* freed at once: a large job has many */

	if (!config->rdma_nodes || text_is(config->rdma_nodes, ALL_HOSTS))
		return config->rdma_nodes ? JOB_WITHIN : JOB_OUTSIDE;

	int place = arena_run(&names, find_place, &(struct place_query){ config, environment },
			      JOB_OUTSIDE);
	arena_free(&names);
	return (enum job_place)place;
}
