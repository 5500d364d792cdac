/* SPDX-License-Identifier: MIT */
#include "lib/plan/ending.h"

#include "lib/plan/traffic.h"

/* A step's TCP must be this many times the node's RDMA. Less than that may be a side channel. */
enum {
	FAR_MORE = 4
};

static const char *noun_for(const struct step *step)
{
	return step->batch ? "job" : "step";
}

static const char *local_fault(struct arena *arena, const struct link_events *link,
			       const char *noun)
{
	if (*link->card_fault)
		return text_format(arena, "had a fault in its card (%s) during the %s",
				   link->card_fault, noun);
	if (link->is_gone)
		return text_format(arena, "disappeared during the %s", noun);
	if (link->state != PORT_UNKNOWN && link->state < PORT_ACTIVE)
		return text_format(arena, "went down during the %s, and is still %s", noun,
				   port_state_name(link->state));
	return link->went_down ? text_format(arena, "went down and came back during the %s", noun)
			       : NULL;
}

/* Retries are counted for the whole port. If this step succeeded, they were another job's. */
static void judge_links(struct arena *arena, const struct step *step, const struct ending *ending,
			const struct observation *seen, struct findings *findings)
{
	struct strings unanswered = { 0 };

	FOR_EACH (link, &seen->links) {
		const char *fault = local_fault(arena, link, noun_for(step));

		if (!ports_have(&ending->ports, node_port(step->node, link->port)))
			continue;
		if (fault)
			finding_add(arena, findings, SEVERITY_WARNING, FINDING_LINK_TROUBLE,
				    link->port,
				    "%s %s, so the fault is on this node; tell an "
				    "administrator, and run again with --exclude=%s",
				    link->port, fault, step->config->node_name);
		if (link->ran_out_of_retries && ending->failed)
			PUSH(arena, &unanswered, link->port);
	}
	if (unanswered.count && !findings->count)
		finding_add(
			arena, findings, SEVERITY_WARNING, FINDING_LINK_TROUBLE, unanswered.at[0],
			"a connection through %s ran out of retries, though the link here stayed "
			"up; the fault is probably at a peer: look for a rank that died first, or "
			"for this warning from another node",
			text_join(arena, &unanswered, ","));
}

static void judge_tcp(struct arena *arena, const struct step *step, const uint64_t *tcp,
		      uint64_t rdma, struct findings *findings)
{
	uint64_t least = step->config->traffic_warn;
	bool required = step->kind == STEP_REQUIRED;

	if ((tcp[SENT] <= least && tcp[RECEIVED] <= least) ||
	    (tcp[SENT] + tcp[RECEIVED]) / FAR_MORE < rdma ||
	    ((step->stacks & STACK_IPOIB) && !required))
		return;
	finding_add(arena, findings, required ? SEVERITY_CRITICAL : SEVERITY_WARNING,
		    FINDING_TRAFFIC_ON_ETHERNET, "node",
		    "this %s sent %s to %s other nodes and received %s over TCP, while RDMA moved "
		    "%s; %s",
		    noun_for(step), number_format_size(arena, tcp[SENT]),
		    step->spans_nodes ? "its" : "the job's",
		    number_format_size(arena, tcp[RECEIVED]), number_format_size(arena, rdma),
		    plan_remedy_for_traffic(arena, step));
}

struct findings plan_ending(struct arena *arena, const struct step *step,
			    const struct ending *ending, const struct observation *seen)
{
	uint64_t rdma = traffic_over_rdma(arena, &seen->before, &seen->after);
	struct findings findings = { 0 };

	if (seen->is_late)
		finding_add(
			arena, &findings, SEVERITY_WARNING, FINDING_PROBE_TIMEOUT, "node",
			"the hardware did not answer at the step's end, so a card may have hung "
			"during it; an administrator can see more with slurm-ib check");
	judge_links(arena, step, ending, seen, &findings);
	if (rdma != NO_COUNT)
		judge_tcp(arena, step, seen->tcp, rdma, &findings);
	return findings;
}
