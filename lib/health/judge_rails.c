/* SPDX-License-Identifier: MIT */
/*
 * Compares the GPUs' rails with each other, which needs no history. GPUs are grouped by their
 * nearest ports, in any state. A group is short if it has fewer good ports than most groups have.
 */
#include "lib/health/rules.h"
#include "lib/model/nearness.h"
#include "lib/model/pool.h"

enum {
	SURE_GROUPS = 4,
	SURE_RAILS = 8
};

struct group {
	struct ports ports;
	size_t good;
};

struct rails {
	struct {
		ARRAY_OF(struct group);
	} groups;
	double rate;
	size_t usual;
};

/*
 * The commonest rate in the pool, and the higher on a tie. One faster plane does not make the rest
 * slow.
 */
static double pool_rate(const struct judge *judge)
{
	struct pool pool = pool_of(judge->arena, judge->config, judge->node);
	double rate = 0;
	size_t most = 0;

	FOR_EACH (port, &pool.ports) {
		size_t alike = 0;

		FOR_EACH (other, &pool.ports)
			alike += (*other)->rate == (*port)->rate;
		if (alike > most || (alike == most && (*port)->rate > rate)) {
			most = alike;
			rate = (*port)->rate;
		}
	}
	return rate;
}

/* A card with no driver counts as a port, with no name. */
static struct ports possible_rails(const struct judge *judge)
{
	struct ports ports = { 0 };

	FOR_EACH (port, &judge->node->ports)
		if (port_is_link(judge->node, port))
			PUSH(judge->arena, &ports, port);
	FOR_EACH (function, &judge->node->driverless) {
		if (!judge_is_driverless_hca(judge->config, function) ||
		    (judge->config->devices.count &&
		     !absent_port_matches("", function->address, &judge->config->devices)))
			continue;

		struct port *port = arena_alloc(judge->arena, 1, sizeof(*port));
		port->pci = *function;
		port->state = PORT_DOWN;
		PUSH(judge->arena, &ports, port);
	}
	return ports;
}

static bool is_bad(const struct rails *rails, const struct port *port)
{
	return port_is_active(port) ? port->rate > 0 && port->rate < rails->rate
				    : port->state != PORT_UNKNOWN;
}

static void add_group(struct arena *arena, struct rails *rails, struct ports nearest)
{
	struct group group = { .ports = nearest };

	FOR_EACH (known, &rails->groups)
		if (known->ports.count == nearest.count &&
		    memcmp(known->ports.at, nearest.at, nearest.count * sizeof(*nearest.at)) == 0)
			return;
	FOR_EACH (port, &nearest)
		group.good += !is_bad(rails, *port);
	PUSH(arena, &rails->groups, group);
}

static size_t usual_count(const struct rails *rails)
{
	size_t usual = 0, most = 0;

	FOR_EACH (group, &rails->groups) {
		size_t alike = 0;

		FOR_EACH (other, &rails->groups)
			alike += other->good == group->good;
		if (alike > most || (alike == most && group->good > usual)) {
			most = alike;
			usual = group->good;
		}
	}
	return usual ? usual : 1;
}

static size_t shortfall(const struct rails *rails, const struct group *group)
{
	return group->good < rails->usual && group->good < group->ports.count
		       ? rails->usual - group->good
		       : 0;
}

static void report(const struct judge *judge, const struct rails *rails, const struct port *port,
		   enum severity severity)
{
	if (!*port->name)
		judge_report_driverless(judge, &port->pci, severity, true);
	else if (!port_is_active(port))
		judge_report_inactive(judge, port, severity,
				      "but it lies where the GPUs have their rails", true);
	else if (port->rate >= judge->config->min_rate &&
		 !findings_find(judge->findings, SEVERITY_INFO, FINDING_RATE_LOW, port->name))
		judge_waivable(judge,
			       REPORT(severity, FINDING_RATE_LOW,
				      "%g Gb/s, but the other GPUs' rails run at %g; reseat or "
				      "replace the cable; " FORGET_HINT,
				      port->rate, rails->rate),
			       "rate", port, port->rate);
}

/* If ib.conf excludes a GPU's rail, the next nearest port does not become its rail. */
static bool has_rail_left_out(const struct node *node, const struct gpu *gpu,
			      const struct ports *nearest)
{
	int distance = nearness_to_gpu(node, gpu, nearest->at[0]);
	bool any_active = false;

	FOR_EACH (port, nearest)
		any_active |= port_is_active(*port);
	FOR_EACH (port, &node->ports) {
		int further = nearness_to_gpu(node, gpu, port) - distance;
		bool by_name = port_is_excluded_by_name(port);

		if (port->is_adapter && !port_is_candidate(port) &&
		    (further < 0 || (further == 0 && by_name && any_active)))
			return true;
	}
	return false;
}

void judge_rails(const struct judge *judge)
{
	const struct baseline *baseline = &judge->history->baseline;

	if (judge->node->gpus.count < RAIL_GPUS_MIN || baseline->accepted ||
	    baseline->inherited.accepted)
		return;

	struct ports ports = possible_rails(judge);
	struct rails rails = { .rate = pool_rate(judge) };
	size_t short_by = 0;
	if (!ports.count)
		return;
	FOR_EACH (gpu, &judge->node->gpus) {
		struct ports nearest = nearest_to_gpu(judge->arena, judge->node, gpu, &ports);

		if (!has_rail_left_out(judge->node, gpu, &nearest))
			add_group(judge->arena, &rails, nearest);
	}
	rails.usual = usual_count(&rails);
	FOR_EACH (group, &rails.groups)
		short_by += shortfall(&rails, group);

	size_t all = rails.usual * rails.groups.count;
	bool sure = 4 * short_by <= all && (rails.groups.count >= SURE_GROUPS || all >= SURE_RAILS);
	/* Sites cable every second rail on purpose. */
	if (2 * short_by == all)
		return;
	FOR_EACH (group, &rails.groups)
		FOR_EACH (port, &group->ports)
			if (shortfall(&rails, group) && is_bad(&rails, *port))
				report(judge, &rails, *port,
				       sure ? SEVERITY_CRITICAL : SEVERITY_WARNING);
}
