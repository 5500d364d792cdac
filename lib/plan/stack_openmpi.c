/* SPDX-License-Identifier: MIT */
/* Open MPI: lifts its ban on UCX, and steers its own openib transport. */
#include "lib/model/ucx_tls.h"
#include "lib/plan/stacks.h"

bool openmpi_bans(struct arena *arena, const char *pml, const char *component)
{
	struct strings names = text_list(arena, pml + (*pml == '^'));

	return names.count && strings_have(&names, component) == (*pml == '^');
}

/*
 * Lifting a ban on UCX kills a job in which only some ranks can use it. So it is lifted only where
 * the step or the site vouches for every node.
 */
static bool may_lift_ban(const struct step *step)
{
	bool within = step->place == JOB_WITHIN && !(step->stacks & STACK_IPOIB);

	return (step->stacks & STACK_OPENMPI) && step->mode != DEVICES_NONE &&
	       (step->kind != STEP_PLAIN || within);
}

static void judge_pml(const struct stacks *stacks)
{
	const struct step *step = stacks->step;
	const char *users_pml = stacks_users(stacks, OMPI_MCA_pml);
	const char *pml = users_pml ? users_pml : stacks->task->openmpi_pml;

	if (!pml || !openmpi_bans(stacks->arena, pml, "ucx"))
		return;
	if (!stacks->task->openmpi_pml || !(step->stacks & STACK_OPENMPI) || stacks->ipoib) {
		if (users_pml)
			stacks_warn_of_tcp(stacks, "OMPI_MCA_pml", pml, "Open MPI");
		return;
	}
	if (!users_pml && (may_lift_ban(step) || step->place == JOB_MIXED))
		return;
	finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
		    FINDING_OPENMPI_BANS_UCX, "OMPI_MCA_pml",
		    "this Open MPI has pml set to %s, which bans UCX, so it will use TCP between "
		    "nodes; %s%s%s",
		    text_quoted(stacks->arena, pml), users_pml ? "unset OMPI_MCA_pml" : "",
		    users_pml && !may_lift_ban(step) ? " and " : "",
		    may_lift_ban(step) ? "" : plan_remedy_for_tcp(step))
		->whole_step = true;
}

/* An empty pml keeps Open MPI's fallback to TCP. */
static void lift_ban(const struct stacks *stacks)
{
	const char *users_pml = stacks_users(stacks, OMPI_MCA_pml);
	/* A site's own pml = ucx forbids that fallback, and is kept. */
	const struct site_variable *site = node_site_variable(stacks->step->node, "OMPI_MCA_pml");
	bool site_insists =
		site && text_is(site->value, "ucx") && stacks->step->kind != STEP_REQUIRED;
	if (!users_pml && !site_insists)
		environment_set(stacks->environment, OMPI_MCA_pml,
				stacks->step->kind == STEP_REQUIRED ? "ucx" : "");
	stacks_suggest(stacks, OMPI_MCA_osc, "");
	stacks_suggest(stacks, OMPI_MCA_opal_common_ucx_devices, "any");
}

/* Ranks that choose differently abort. The others keep TCP in UCX, so this one takes UCX too. */
void stack_openmpi_without_ports(const struct step *step, struct environment *environment)
{
	struct stacks stacks = { .step = step, .environment = environment };
	const char *tls = environment_preset(environment, step->node, UCX_TLS).value;
	const char *devices = environment_preset(environment, step->node, UCX_NET_DEVICES).value;
	/* Listed interfaces keep the others' ban; listed ports leave this task's UCX nothing. */
	bool has_own_list = devices && *devices != '^' && !text_is(devices, "all");

	if (!may_lift_ban(step) || step->kind != STEP_PLAIN || step->is_ambiguous || has_own_list ||
	    (tls && !ucx_tls_parse(environment->arena, tls).rdma))
		return;
	lift_ban(&stacks);
	stacks_suggest(&stacks, OMPI_MCA_opal_common_ucx_tls, "any");
}

void stack_openmpi(struct stacks *stacks)
{
	const struct step *step = stacks->step;

	if (!stacks->ucx_lacks_rdma)
		judge_pml(stacks);
	if (!(step->stacks & STACK_OPENMPI))
		return;
	/* With low memlock UCX hangs. */
	if (may_lift_ban(step) && !stacks->ucx_lacks_rdma && !stacks->memlock_low)
		lift_ban(stacks);
	/* mpirun would copy a batch script's value to every node. A second list disables openib. */
	if (!step->batch &&
	    environment_option_rules(stacks->environment, step->options, OPTION_DEVICES,
				     UCX_NET_DEVICES) &&
	    !stacks_is_set(stacks, "OMPI_MCA_btl_openib_if_exclude") &&
	    !stacks_is_set(stacks, "OMPI_MCA_btl_openib_ipaddr_include") &&
	    !stacks_is_set(stacks, "OMPI_MCA_btl_openib_ipaddr_exclude"))
		stacks_suggest(stacks, OMPI_MCA_btl_openib_if_include,
			       ports_format(stacks->arena, &stacks->ports));
}
