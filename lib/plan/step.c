/* SPDX-License-Identifier: MIT */
/* The part of a plan that all tasks of a step share: which ports are on offer. */
#include "lib/model/candidates.h"
#include "lib/model/ipoib.h"
#include "lib/model/pool.h"
#include "lib/plan/plan.h"

enum {
	NAMED_PORTS_MAX = 4
};

static struct offer offer_of(struct arena *arena, const struct node *node, struct ports ports)
{
	ports_tidy(&ports);
	return (struct offer){ ports, chooser_for(arena, node, &ports) };
}

static const char *usable_names(struct arena *arena, const struct node *node)
{
	struct text names = { 0 };

	FOR_EACH (port, &node->ports) {
		if (!port_is_usable(port))
			continue;
		text_add_item(arena, &names, ", ", port->name);
		if (*port->interface)
			text_add(arena, &names, " (%s)", port->interface);
	}
	return names.length ? text_format(arena, "the usable ports are %s", names.at)
			    : "it has no usable port";
}

/* "mlx5_0:1: INIT; mlx5_1:1: DOWN (Polling)" */
static const char *problems_of(struct arena *arena, const struct ports *ports)
{
	struct text problems = { 0 };

	for (size_t i = 0; i < ports->count && i < NAMED_PORTS_MAX; i++)
		text_add(arena, &problems, "%s%s: %s", i ? "; " : "", ports->at[i]->name,
			 port_problem(arena, ports->at[i]));
	if (ports->count > NAMED_PORTS_MAX)
		text_add(arena, &problems, "; %zu more", ports->count - NAMED_PORTS_MAX);
	return problems.length ? problems.at : "it has no RDMA device";
}

static struct ports match_entry(struct arena *arena, struct step *step, const char *pattern)
{
	const struct node *node = step->node;
	struct ports usable = { 0 }, unusable = { 0 };

	FOR_EACH (port, &node->ports) {
		struct ports *kind = port_is_usable(port) ? &usable : &unusable;

		if (port_matches(node, port, pattern))
			PUSH(arena, kind, port);
	}
	if (!usable.count && !unusable.count)
		finding_add(arena, &step->findings, SEVERITY_CRITICAL, FINDING_UNKNOWN_DEVICE,
			    pattern, "--ib-devices names %s, which this node does not have; %s",
			    pattern, usable_names(arena, node));
	else if (!usable.count)
		finding_add(arena, &step->findings, SEVERITY_CRITICAL, FINDING_NO_USABLE_PORT,
			    pattern, "--ib-devices names %s, which cannot be used (%s); %s",
			    pattern, problems_of(arena, &unusable), usable_names(arena, node));
	return usable;
}

static void offer_list(struct arena *arena, struct step *step)
{
	struct ports all = { 0 };

	FOR_EACH (pattern, &step->options->patterns) {
		struct ports matched = match_entry(arena, step, *pattern);

		if (!matched.count)
			return;
		FOR_EACH (port, &matched)
			PUSH(arena, &all, *port);
		if (step->mode == DEVICES_MAP)
			PUSH(arena, &step->map, offer_of(arena, step->node, matched));
	}
	step->offer = offer_of(arena, step->node, all);
}

static void explain_no_port(struct arena *arena, struct step *step)
{
	struct ports expected = { 0 }, all = { 0 };

	FOR_EACH (port, &step->node->ports) {
		PUSH(arena, &all, port);
		if (port_is_candidate(port) && !port_is_psm(port))
			PUSH(arena, &expected, port);
	}

	const char *problems = problems_of(arena, expected.count ? &expected : &all);
	if (options_insist(step->options))
		finding_add(arena, &step->findings, SEVERITY_CRITICAL, FINDING_NO_USABLE_PORT,
			    "node",
			    "this node has no usable port (%s); use other nodes, or leave out "
			    "--ib-devices and --ib-require to run over TCP",
			    problems);
	else if (expected.count)
		finding_add(arena, &step->findings, SEVERITY_WARNING, FINDING_NO_USABLE_PORT,
			    "node",
			    "this node has no usable port (%s), so %s; slurm-ib check there gives "
			    "the remedy",
			    problems,
			    step->kind != STEP_PLAIN
				    ? "tasks on other nodes, which have no TCP, cannot reach "
				      "it without --ib-devices=none"
				    : "the step runs without RDMA");
}

static void offer_pool(struct arena *arena, struct step *step)
{
	struct pool pool = pool_of(arena, step->config, step->node);

	pool_warn(arena, &pool, &step->findings);
	step->is_ambiguous = pool.rivals.count && step->kind == STEP_PLAIN;
	step->is_steered &= !step->is_ambiguous;
	if (!pool.ports.count)
		explain_no_port(arena, step);
	else
		step->offer = offer_of(arena, step->node, pool.ports);
}

static void warn_of_nodes(struct arena *arena, struct step *step)
{
	const struct config *config = step->config;

	if (*step->node->facts.last_fault && config->action != ACTION_REPORT)
		finding_add(
			arena, &step->findings,
			step->kind == STEP_REQUIRED ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			FINDING_NODE_UNHEALTHY, "node",
			"the last health check failed (%s); leave this node out with --exclude=%s",
			step->node->facts.last_fault, config->node_name);
	if (*step->node->facts.lost_rails && step->mode != DEVICES_LIST &&
	    step->mode != DEVICES_MAP)
		finding_add(
			arena, &step->findings, SEVERITY_CRITICAL, FINDING_NO_USABLE_PORT, "node",
			"%s of the GPUs' rails are down or slow, so the step would run over other "
			"ports; leave this node out with --exclude=%s, or name ports with "
			"--ib-devices",
			step->node->facts.lost_rails, config->node_name);
	if (step->place == JOB_MIXED && step->spans_nodes && !options_insist(step->options))
		finding_add(arena, &step->findings, SEVERITY_WARNING, FINDING_MIXED_NODES, "node",
			    "only some of this job's nodes have %s, so %s; for RDMA, ask "
			    "for nodes among %s",
			    node_network(step->node),
			    step->kind == STEP_PLAIN
				    ? "it may use TCP between all of them"
				    : "UCX cannot reach the others without --ib-devices=none",
			    text_quoted(arena, config->rdma_nodes))
			->whole_step = true;
}

const char *plan_remedy_for_tcp(const struct step *step)
{
	if (step->kind == STEP_PLAIN && step->place == JOB_MIXED)
		return step->node->facts.link_layer == LINK_ETHERNET
			       ? "ask only for nodes that have RoCE"
			       : "ask only for nodes that have InfiniBand";
	if (step->kind == STEP_PLAIN && step->place != JOB_WITHIN)
		return step->batch ? "give the job --ib-devices=auto" : "add --ib-devices=auto";
	return "see that its library was built for UCX or verbs, and that a container has "
	       "/dev/infiniband; slurm-ib doctor checks the node";
}

const char *plan_remedy_for_traffic(struct arena *arena, const struct step *step)
{
	bool could_take_ipoib = !(step->stacks & STACK_IPOIB) && step->place != JOB_MIXED &&
				ipoib_interface(step->config, step->node);

	return text_format(
		arena, "%s%s", plan_remedy_for_tcp(step),
		could_take_ipoib
			? "; for a program that uses sockets, --ib-stacks=ipoib moves them to IPoIB"
			: "");
}

void plan_step(struct arena *arena, struct step *step)
{
	step->mode = options_mode(step->options, step->config);
	step->kind = options_step_kind(step->options, step->config);
	step->stacks = options_stacks(step->options, step->config);
	step->is_steered = options_steer(step->options, step->config) ||
			   (step->mode != DEVICES_NONE && candidates_are_in_container(step->node));
	step->why_not = "no usable port";

	if (step->is_unread)
		step->why_not = "the node was not read";
	else if (step->mode == DEVICES_NONE)
		step->why_not = step->options->given[OPTION_DEVICES] ? "--ib-devices=none"
								     : "DefaultDevices=none";
	else if (step->mode == DEVICES_LIST || step->mode == DEVICES_MAP)
		offer_list(arena, step);
	else
		offer_pool(arena, step);
	if (step->mode != DEVICES_NONE)
		warn_of_nodes(arena, step);
}
