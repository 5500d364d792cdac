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

/* A file in /etc may differ between nodes. */
static const char *jobs_own(const struct stacks *stacks, enum variable variable)
{
	struct preset preset = stacks_preset(stacks, variable);

	return preset.is_sites ? NULL : preset.value;
}

/* A list that names a port which this node lacks may still work on the others. */
static bool job_keeps_ucx_off_rdma(const struct stacks *stacks)
{
	const struct environment *environment = stacks->environment;
	const struct options *options = stacks->step->options;
	const char *tls = jobs_own(stacks, UCX_TLS), *devices = jobs_own(stacks, UCX_NET_DEVICES);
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
		return step->mpirun != MPIRUN_KEPT_BAN;
	return is_vouched_for(step) && !job_keeps_ucx_off_rdma(stacks) &&
	       !(memlock && memlock_is_low_everywhere(step->config, memlock));
}

/*
 * An empty pml keeps Open MPI's fallback to TCP. A site's own pml = ucx forbids that, and is kept.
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

static bool names_an_interface(const struct stacks *stacks, const char *devices)
{
	struct strings entries = text_split(stacks->arena, devices ? devices : "", ',');

	FOR_EACH (entry, &entries)
		if (node_interface(stacks->step->node, *entry))
			return true;
	return false;
}

/* UCX reads these in Open MPI alone, so the task's other programs keep what they have. */
static void keep_on_tcp(const struct stacks *stacks)
{
	take_ucx_in_any_case(stacks);
	stacks_suggest(stacks, MPI_UCX_TLS, "^ib");
	if (!names_an_interface(stacks, stacks_preset(stacks, UCX_NET_DEVICES).value))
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
	/* With low memlock UCX hangs, and between two fabrics that look alike it times out. */
	bool lacks_rdma =
		has_no_port || stacks->ucx_lacks_rdma || stacks->memlock_low || step->is_ambiguous;

	if (!openmpi_lifts_ban(stacks) || (lacks_rdma && !step->spans_nodes) ||
	    (has_no_port && step->kind != STEP_PLAIN))
		return;
	lift_ban(stacks);
	/* The script has since kept UCX off RDMA, so mpirun's own ranks do without UCX as well. */
	if (step->mpirun == MPIRUN_LIFTED_BAN &&
	    (stacks->ucx_lacks_rdma || job_keeps_ucx_off_rdma(stacks)))
		return;
	if (lacks_rdma)
		keep_on_tcp(stacks);
	else if (step->is_unread)
		take_ucx_in_any_case(stacks);
	if (stacks->memlock_low && step->kind != STEP_PLAIN && stacks->task->openmpi_pml &&
	    step->mpirun == MPIRUN_HAS_NO_RANKS)
		refuse_for_memlock(stacks);
}

/*
 * No option replaces a variable in salloc's shell. Its host is not read, so lists are not judged.
 */
static const char *obstacle_in_shell(const struct stacks *stacks)
{
	const char *tls = stacks_preset(stacks, UCX_TLS).value;

	if (memlock_judge(stacks->arena, stacks->step->config, stacks->task->memlock, false,
			  &(struct findings){ 0 })
		    .low)
		return "its memlock limit is low";
	if (tls && !ucx_tls_parse(stacks->arena, tls).rdma)
		return "its UCX_TLS allows no RDMA";
	return stacks_preset(stacks, UCX_NET_DEVICES).value ? "it has a UCX_NET_DEVICES" : NULL;
}

bool plan_allocation(const struct step *step, const struct task *shell,
		     struct environment *environment, struct findings *findings)
{
	struct stacks stacks = {
		.arena = environment->arena, .step = step, .task = shell, .environment = environment
	};

	if (!is_vouched_for(step))
		return false;

	const char *obstacle = obstacle_in_shell(&stacks);
	if (obstacle)
		finding_add(stacks.arena, findings, SEVERITY_WARNING, FINDING_OPENMPI_BANS_UCX,
			    "OMPI_MCA_pml",
			    "if this host is one of the job's nodes, mpirun in this shell keeps "
			    "any ban "
			    "on UCX, as %s; use srun, or start mpirun from a batch script",
			    obstacle);
	else
		lift_ban(&stacks);
	return !obstacle;
}
