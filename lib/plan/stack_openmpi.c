/* SPDX-License-Identifier: MIT */
/* Open MPI: warns of a ban on UCX that stays, and steers its own openib transport. */
#include "lib/plan/stacks.h"

static const char *remedy_for_ban(const struct stacks *stacks, struct preset users)
{
	const struct step *step = stacks->step;
	bool lifts = openmpi_lifts_ban(stacks);

	if (users.source)
		return text_format(stacks->arena, "remove it from %s, or add --ib-devices=auto",
				   text_printable(stacks->arena, users.source));
	if (users.value)
		return text_format(stacks->arena, "unset OMPI_MCA_pml%s%s", lifts ? "" : " and ",
				   lifts ? "" : plan_remedy_for_tcp(step));
	return step->mpirun == MPIRUN_KEPT_BAN ? "start mpirun from a batch script"
					       : plan_remedy_for_tcp(step);
}

static void judge_pml(const struct stacks *stacks)
{
	const struct step *step = stacks->step;
	struct preset users = openmpi_users_pml(stacks);
	const char *pml = users.value ? users.value : stacks->task->openmpi_pml;

	if (!pml || !openmpi_bans(stacks->arena, pml, "ucx"))
		return;
	if (!stacks->task->openmpi_pml || !(step->stacks & STACK_OPENMPI) || stacks->ipoib) {
		if (users.value && !users.source)
			stacks_warn_of_tcp(stacks, "OMPI_MCA_pml", users, "Open MPI");
		return;
	}
	/* mixed-nodes and memlock-low have said why the ban stays. */
	if (!users.value &&
	    (openmpi_lifts_ban(stacks) || step->place == JOB_MIXED ||
	     (stacks->memlock_low && (step->kind != STEP_PLAIN || step->place == JOB_WITHIN))))
		return;
	finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
		    FINDING_OPENMPI_BANS_UCX, "OMPI_MCA_pml",
		    "this Open MPI has pml set to %s, which bans UCX, so it will use TCP between "
		    "nodes; %s",
		    text_quoted(stacks->arena, pml), remedy_for_ban(stacks, users))
		->whole_step = true;
}

void stack_openmpi(struct stacks *stacks)
{
	const struct step *step = stacks->step;

	if (!stacks->ucx_lacks_rdma)
		judge_pml(stacks);
	/* mpirun would copy a batch script's value to every node. A second list disables openib. */
	if ((step->stacks & STACK_OPENMPI) && !step->batch &&
	    environment_option_rules(stacks->environment, step->options, OPTION_DEVICES,
				     UCX_NET_DEVICES) &&
	    !stacks_is_set(stacks, "OMPI_MCA_btl_openib_if_exclude") &&
	    !stacks_is_set(stacks, "OMPI_MCA_btl_openib_ipaddr_include") &&
	    !stacks_is_set(stacks, "OMPI_MCA_btl_openib_ipaddr_exclude"))
		stacks_suggest(stacks, OMPI_MCA_btl_openib_if_include,
			       ports_format(stacks->arena, &stacks->ports));
}
