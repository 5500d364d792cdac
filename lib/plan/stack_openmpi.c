/* SPDX-License-Identifier: MIT */
/* Open MPI: lifts its ban on UCX, and steers its own openib transport. */
#include "lib/plan/stacks.h"

bool openmpi_bans(struct arena *arena, const char *pml, const char *component)
{
	struct strings names = text_list(arena, pml + (*pml == '^'));

	return names.count && strings_have(&names, component) == (*pml == '^');
}

static void warn_of_ban(const struct stacks *stacks, const char *users_pml)
{
	const char *pml = users_pml ? users_pml : stacks->task->openmpi_pml;
	const char *remedy = users_pml ? "unset OMPI_MCA_pml" : "add --ib-devices=auto";

	if (!stacks->task->openmpi_pml || stacks->ipoib || !openmpi_bans(stacks->arena, pml, "ucx"))
		return;
	if (users_pml && stacks->step->kind == STEP_PLAIN)
		remedy = "unset OMPI_MCA_pml and add --ib-devices=auto";
	finding_add(stacks->arena, stacks->findings,
		    stacks->step->kind == STEP_REQUIRED ? SEVERITY_CRITICAL : SEVERITY_WARNING,
		    FINDING_OPENMPI_BANS_UCX, "OMPI_MCA_pml",
		    "this Open MPI has pml set to %s, which bans UCX, so it will use TCP between "
		    "nodes; %s",
		    text_quoted(stacks->arena, pml), remedy)
		->whole_step = true;
}

/*
 * Lifting a ban on UCX kills a job in which only some ranks can use it, and hangs one with low
 * memlock. So only an RDMA-only step has it lifted. An empty pml keeps Open MPI's fallback to TCP.
 */
static void lift_ban(const struct stacks *stacks)
{
	const char *users_pml = environment_preset(stacks->environment, NULL, OMPI_MCA_pml).value;

	if (users_pml || stacks->step->kind == STEP_PLAIN)
		warn_of_ban(stacks, users_pml);
	if (stacks->step->kind == STEP_PLAIN || stacks->memlock_low)
		return;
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

void stack_openmpi(struct stacks *stacks)
{
	const struct step *step = stacks->step;

	if (!(step->stacks & STACK_OPENMPI))
		return;
	if (!stacks->ucx_lacks_rdma)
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
