/* SPDX-License-Identifier: MIT */
#include "lib/plan/rdma_nodes.h"

#include "lib/base/hosts.h"

enum {
	NODES_MAX = 65536
};

struct census {
	const struct config *config;
	char *const *environment;
};

/* Slurm writes one range to a name. More are the user's doing, and could take gigabytes. */
static bool multiplies(const char *nodes)
{
	for (const char *at = strchr(nodes, ']'); at; at = strchr(at + 1, ']'))
		if (at[1 + strcspn(at + 1, ",[]")] == '[')
			return true;
	return false;
}

static int take_census(struct arena *arena, void *context)
{
	const struct census *census = context;
	const char *nodes = job_nodes(arena, census->environment);
	struct strings names = { 0 };
	size_t within = 0;

	if (!*nodes)
		nodes = census->config->node_name;
	if (hosts_problem(nodes) || multiplies(nodes) ||
	    hosts_expand(arena, nodes, NODES_MAX, &names))
		return JOB_OUTSIDE;
	FOR_EACH (name, &names)
		within += hosts_match(census->config->rdma_nodes, *name);
	return !within ? JOB_OUTSIDE : within == names.count ? JOB_WITHIN : JOB_MIXED;
}

const char *job_nodes(struct arena *arena, char *const *environment)
{
	struct text nodes = { 0 };

	/* A heterogeneous job has SLURM_JOB_NODELIST_HET_GROUP_N for each of its parts. */
	for (char *const *entry = environment; entry && *entry; entry++)
		if (text_after(*entry, "SLURM_JOB_NODELIST") && strchr(*entry, '='))
			text_add_item(arena, &nodes, ",", strchr(*entry, '=') + 1);
	return text_string(&nodes);
}

enum job_place job_place_of(const struct config *config, char *const *environment)
{
	struct arena names = {
		0
	}; /* of its own, so that a large job's do not stay in slurmstepd */

	if (!config->rdma_nodes || text_is(config->rdma_nodes, ALL_HOSTS))
		return config->rdma_nodes ? JOB_WITHIN : JOB_OUTSIDE;

	int place = arena_run(&names, take_census, &(struct census){ config, environment },
			      JOB_OUTSIDE);
	arena_free(&names);
	return (enum job_place)place;
}
