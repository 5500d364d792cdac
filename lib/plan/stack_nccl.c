/* SPDX-License-Identifier: MIT */
/* NCCL and RCCL. */
#include <strings.h>

#include "lib/plan/hca_list.h"

enum {
	NCCL_PORTS_MAX = 32
};

/*
 * Left to itself NCCL takes every active port, those for storage too. But where the pool is the
 * lesser part, the rails are elsewhere. A port whose rate was not read is taken to
 * be as fast as the pool's.
 */
static bool pool_is_the_better_part(const struct step *step)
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
	return outside > 0 && inside > outside;
}

static void judge_variables(const struct stacks *stacks)
{
	const char *disable = environment_get(stacks->task->environment, "NCCL_IB_DISABLE");
	const char *net = environment_get(stacks->task->environment, "NCCL_NET");
	uint64_t number;

	if (disable && number_parse(disable, &number) == 0 && number)
		stacks_warn_of_tcp(stacks, "NCCL_IB_DISABLE", disable, "NCCL");
	else if (net && strcasecmp(net, "Socket") == 0)
		stacks_warn_of_tcp(stacks, "NCCL_NET", net, "NCCL");
	else
		hca_list_judge(stacks, NCCL_IB_HCA, GID_NCCL);
}

/* NCCL pairs GPUs with ports itself. Without the '=' it would take each name as a prefix. */
void stack_nccl(struct stacks *stacks)
{
	const struct step *step = stacks->step;
	struct ports ports = step->offer.ports;
	bool needs_steering = stacks->task->has_gpu && !step->batch &&
			      options_leave_nccl_open(step->options, step->config) &&
			      pool_is_the_better_part(step);

	judge_variables(stacks);
	if (!((step->stacks & STACK_NCCL) || needs_steering) || stacks->task->has_nccl_file)
		return;
	if (ports.count > NCCL_PORTS_MAX)
		ports.count = NCCL_PORTS_MAX;
	stacks_suggest(stacks, NCCL_IB_HCA,
		       text_format(stacks->arena, "=%s", ports_format(stacks->arena, &ports)));
}
