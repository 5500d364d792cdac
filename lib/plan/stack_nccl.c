/* SPDX-License-Identifier: MIT */
/* NCCL and RCCL. */
#include <stdlib.h>
#include <strings.h>

#include "lib/model/gpu_rails.h"
#include "lib/model/nearness.h"
#include "lib/plan/hca_list.h"

enum {
	NCCL_PORTS_MAX = 32
};

/*
 * By default NCCL uses every active port, those for storage too. But if the other ports are faster
 * in all than the pool, they are the rails. A port whose rate was not read counts as being as fast
 * as the pool's.
 */
static bool pool_is_the_better_part(struct arena *arena, const struct step *step)
{
	const struct ports *pool = &step->offer.ports;
	double inside = 0, outside = 0;

	FOR_EACH (port, &step->node->ports) {
		bool excluded = port_is_excluded_by_name(port);

		if (ports_have(pool, port))
			inside += port->rate;
		else if (excluded && port_may_work(port))
			outside += pool->at[0]->rate;
		else if (port_is_active(port))
			outside += port->rate > 0 ? port->rate : pool->at[0]->rate;
	}
	return outside > 0 &&
	       (inside > outside || gpu_rails_of_unknown_speed(arena, step->node).count);
}

/*
 * Whether some GPU has no port of the pool among its nearest. One that ib.conf excludes is no rail.
 */
static bool pool_lacks_a_rail(struct arena *arena, const struct step *step)
{
	const struct node *node = step->node;
	struct ports active = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_open_to_libraries(port))
			PUSH(arena, &active, port);
	FOR_EACH (gpu, &node->gpus) {
		struct ports nearest = nearest_to_gpu(arena, node, gpu, &active);
		bool is_served = false;

		FOR_EACH (port, &nearest)
			is_served |= ports_have(&step->offer.ports, *port);
		if (!is_served)
			return true;
	}
	return false;
}

/* NCCL numbers its devices after it has filtered them, and these two refer to all of them. */
static bool list_would_harm(const struct stacks *stacks)
{
	return stacks_is_set(stacks, "NCCL_GRAPH_FILE") ||
	       stacks_is_set(stacks, "NCCL_NET_FORCE_MERGE") ||
	       pool_lacks_a_rail(stacks->arena, stacks->step);
}

/* As NCCL reads a number: what follows it does not count. */
static bool is_switched_on(const char *value)
{
	return strtoll(value, NULL, 0) != 0;
}

static bool is_socket(const char *value)
{
	return strcasecmp(value, "Socket") == 0;
}

/* NCCL's files are there for every job, and matter only to one with a GPU. */
static bool warn_if(const struct stacks *stacks, const char *name, bool (*means_tcp)(const char *))
{
	struct preset preset = stacks_setting(stacks, name);

	if (!preset.value || !means_tcp(preset.value) || (preset.source && !stacks->task->has_gpu))
		return false;
	stacks_warn_of_tcp(stacks, name, preset, "NCCL");
	return true;
}

static void judge_variables(const struct stacks *stacks)
{
	if (!warn_if(stacks, "NCCL_IB_DISABLE", is_switched_on) &&
	    !warn_if(stacks, "NCCL_NET", is_socket))
		hca_list_judge(stacks, NCCL_IB_HCA, GID_NCCL);
}

/* NCCL pairs GPUs with ports itself. Without the '=' it would take each name as a prefix. */
void stack_nccl(struct stacks *stacks)
{
	const struct step *step = stacks->step;
	struct ports ports = step->offer.ports;
	bool needs_steering = stacks->task->has_gpu && !step->batch &&
			      options_leave_nccl_open(step->options, step->config) &&
			      pool_is_the_better_part(stacks->arena, step);
	bool asked = options_insist(step->options) || (step->options->stacks & STACK_NCCL);

	judge_variables(stacks);
	if (!((step->stacks & STACK_NCCL) || needs_steering) || (!asked && list_would_harm(stacks)))
		return;
	if (ports.count > NCCL_PORTS_MAX)
		ports.count = NCCL_PORTS_MAX;
	stacks_suggest(stacks, NCCL_IB_HCA,
		       text_format(stacks->arena, "=%s", ports_format(stacks->arena, &ports)));
}
