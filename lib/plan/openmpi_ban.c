/* SPDX-License-Identifier: MIT */
/*
 * Lifts a ban on UCX in Open MPI's files, such as Debian's. A job aborts unless all of its ranks
 * choose the same pml. So the decision rests only on what is the same on every node, and a node
 * that cannot use RDMA follows it too, with UCX on TCP.
 */
#include "lib/model/ucx_tls.h"
#include "lib/plan/stacks.h"
#include "lib/plan/ucx_devices.h"

bool openmpi_bans(struct arena *arena, const char *pml, const char *component)
{
	struct strings names = text_list(arena, pml + (*pml == '^'));

	return names.count && strings_have(&names, component) == (*pml == '^');
}

struct preset openmpi_users_pml(const struct stacks *stacks)
{
	struct preset pml = stacks_preset(stacks, OMPI_MCA_pml);

	return pml.source && (pml.is_sites || options_insist(stacks->step->options))
		       ? (struct preset){ 0 }
		       : pml;
}

/* The step or the site vouches that every node has InfiniBand. */
static bool is_vouched_for(const struct step *step)
{
	bool within = step->place == JOB_WITHIN && !(step->stacks & STACK_IPOIB);

	return (step->stacks & STACK_OPENMPI) && step->mode != DEVICES_NONE &&
	       (step->kind != STEP_PLAIN || within);
}

/* A list that names a port which this node lacks may still work on the others. */
static bool job_keeps_ucx_off_rdma(const struct stacks *stacks, const struct options *options)
{
	const struct environment *environment = stacks->environment;
	const char *tls = stacks_preset(stacks, UCX_TLS).value;
	const char *devices = stacks_preset(stacks, UCX_NET_DEVICES).value;
	bool devices_are_ours =
		!devices ||
		environment_option_rules(environment, options, OPTION_DEVICES, UCX_NET_DEVICES);

	if (environment_option_rules(environment, options, OPTION_TLS, UCX_TLS))
		tls = options->given[OPTION_TLS];
	else if (devices_are_ours &&
		 environment_option_rules(environment, options, OPTION_DEVICES, UCX_TLS))
		tls = NULL;
	return (tls && !ucx_tls_parse(stacks->arena, tls).rdma) ||
	       (!devices_are_ours && !strpbrk(devices, ":[^") &&
		!ucx_devices_judge(stacks->arena, stacks->step->node, devices).rdma);
}

bool openmpi_lifts_ban(const struct stacks *stacks)
{
	const struct step *step = stacks->step;
	const struct memlock *memlock = stacks->task->memlock;

	if (step->mpirun != MPIRUN_HAS_NO_RANKS)
		return step->mpirun == MPIRUN_LIFTED_BAN;
	return is_vouched_for(step) && !job_keeps_ucx_off_rdma(stacks, step->options) &&
	       !(memlock && memlock_is_low_everywhere(step->config, memlock));
}

/* An empty pml keeps Open MPI's fallback to TCP. A site's own pml = ucx forbids that, and is kept.
 */
static void lift_ban(const struct stacks *stacks)
{
	bool required = stacks->step->kind == STEP_REQUIRED;
	struct preset pml = stacks_preset(stacks, OMPI_MCA_pml);

	if (!openmpi_users_pml(stacks).value && (required || !text_is(pml.value, "ucx")))
		environment_set(stacks->environment, OMPI_MCA_pml, required ? "ucx" : "");
	stacks_suggest(stacks, OMPI_MCA_osc, "");
	stacks_suggest(stacks, OMPI_MCA_opal_common_ucx_devices, "any");
}

/* Open MPI takes UCX only if it finds RDMA there, unless it is told to take any transport. */
static void take_ucx_in_any_case(const struct stacks *stacks)
{
	stacks_suggest(stacks, OMPI_MCA_opal_common_ucx_tls, "any");
}

/* UCX reads these in Open MPI alone, so the task's other programs keep what they have. */
static void keep_on_tcp(const struct stacks *stacks)
{
	take_ucx_in_any_case(stacks);
	stacks_suggest(stacks, MPI_UCX_TLS, "^ib");
	stacks_suggest(stacks, MPI_UCX_NET_DEVICES, "all");
}

/* The other ranks of an RDMA-only step have no TCP, so Open MPI could not reach them from here. */
static void refuse_for_memlock(const struct stacks *stacks)
{
	FOR_EACH (finding, stacks->findings)
		if (finding->id == FINDING_MEMLOCK_LOW)
			finding->severity = SEVERITY_CRITICAL;
}

void openmpi_settle_ban(const struct stacks *stacks)
{
	const struct step *step = stacks->step;
	bool has_no_port = !stacks->ports.count && !step->is_unread;
	/* With low memlock UCX hangs, and between like fabrics it times out. */
	bool lacks_rdma =
		has_no_port || stacks->ucx_lacks_rdma || stacks->memlock_low || step->is_ambiguous;

	if (!openmpi_lifts_ban(stacks) || (lacks_rdma && !step->spans_nodes) ||
	    (has_no_port && step->kind != STEP_PLAIN))
		return;
	lift_ban(stacks);
	if (lacks_rdma)
		keep_on_tcp(stacks);
	else if (step->is_unread)
		take_ucx_in_any_case(stacks);
	if (stacks->memlock_low && step->kind != STEP_PLAIN && stacks->task->openmpi_pml &&
	    step->mpirun == MPIRUN_HAS_NO_RANKS)
		refuse_for_memlock(stacks);
}

bool plan_allocation(const struct step *step, const struct task *shell,
		     struct environment *environment)
{
	struct stacks stacks = {
		.arena = environment->arena, .step = step, .task = shell, .environment = environment
	};
	struct findings unused = { 0 };

	/* No option replaces a variable of the shell's. */
	if (!is_vouched_for(step) || job_keeps_ucx_off_rdma(&stacks, &(struct options){ 0 }) ||
	    memlock_judge(stacks.arena, step->config, shell->memlock, false, &unused).low)
		return false;
	lift_ban(&stacks);
	/* The shell's host is not read, and may have no port. */
	if (step->kind == STEP_PLAIN)
		take_ucx_in_any_case(&stacks);
	return true;
}
