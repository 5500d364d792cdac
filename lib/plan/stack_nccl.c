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

static bool is_switched_on(const char *value)
{
	uint64_t number;

	return number_parse(value, &number) == 0 && number;
}

static bool is_socket(const char *value)
{
	return strcasecmp(value, "Socket") == 0;
}

/* The site's file is there for every job, and matters only to one with a GPU. */
static bool warn_if(const struct stacks *stacks, const char *name, bool (*means_tcp)(const char *))
{
	const char *value = environment_get(stacks->task->environment, name);
	const struct site_variable *site = node_site_variable(stacks->step->node, name);

	if (value && means_tcp(value))
		stacks_warn_of_tcp(stacks, name, value, "NCCL");
	else if (value || !site || !stacks->task->has_gpu || !means_tcp(site->value))
		return false;
	else if (stacks_are_judged(stacks))
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_STACK_NO_RDMA, name,
			    "%s=%s in /%s keeps NCCL on TCP between nodes; a variable of that name "
			    "overrides it",
			    name, text_quoted(stacks->arena, site->value), site->file);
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
			      pool_is_the_better_part(step);

	judge_variables(stacks);
	if (!((step->stacks & STACK_NCCL) || needs_steering) || stacks->task->has_nccl_file)
		return;
	if (ports.count > NCCL_PORTS_MAX)
		ports.count = NCCL_PORTS_MAX;
	stacks_suggest(stacks, NCCL_IB_HCA,
		       text_format(stacks->arena, "=%s", ports_format(stacks->arena, &ports)));
}
