/* SPDX-License-Identifier: MIT */
/* Whether the node still has what it has shown before. */
#include "lib/health/rules.h"

static void report_missing(const struct judge *judge, const struct expected_port *expected)
{
	const struct port_history *past = history_of(judge->history, expected->name);
	const char *what =
		expected->now
			? text_format(judge->arena,
				      "its link layer is now %s, but it was ACTIVE before; set the "
				      "port's mode",
				      link_layer_name(expected->now->link_layer))
			: text_format(
				  judge->arena,
				  EARLIER_PLACE
				  "%s, but was ACTIVE before; look for the card in lspci and dmesg",
				  *expected->pci ? expected->pci : "this node");

	/* Devices may have named it already. */
	FOR_EACH (known, judge->findings)
		if (known->id == FINDING_PORT_MISSING && known->severity == SEVERITY_CRITICAL &&
		    !known->waiver &&
		    absent_port_matches(expected->name, expected->pci,
					&(struct strings){ .at = &known->subject, .count = 1 }))
			return;

	struct finding *finding =
		finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL, FINDING_PORT_MISSING,
			    expected->name, "%s; " FORGET_HINT, what);
	finding->at_boot = !past || !past->was_active || !text_is(past->pci, expected->pci);
	finding->waiver =
		waiver_key(judge->arena, "link", expected->guid, expected->pci, expected->number);
}

/* MinRate has a finding of its own, which no resume waives. */
static void judge_rate(const struct judge *judge, const struct expected_port *expected)
{
	const struct port *port = expected->now;

	if (port->rate > 0 && port->rate < expected->rate && port->rate >= judge->config->min_rate)
		judge_waivable(judge,
			       REPORT(SEVERITY_CRITICAL, FINDING_RATE_LOW,
				      "%g Gb/s, but " EARLIER_RATE
				      "%g before; reseat or replace the cable; " FORGET_HINT,
				      port->rate, expected->rate),
			       "rate", port, port->rate);
}

static void judge_inherited(const struct judge *judge)
{
	struct shape wanted = baseline_inherited_shape(judge->arena, &judge->history->baseline);
	struct shape have = shape_of(judge->arena, judge->node);
	const char *seen = shape_format(judge->arena, &have);
	double total = shape_total(&have);

	FOR_EACH (port, &judge->node->ports)
		if (port->state == PORT_UNKNOWN && port_is_link(judge->node, port))
			PUSH(judge->arena, &have, 0);
	if (shape_covers(&have, &wanted))
		return;

	struct finding *finding = finding_add(
		judge->arena, judge->findings, SEVERITY_CRITICAL,
		have.count < wanted.count ? FINDING_TOO_FEW_PORTS : FINDING_RATE_LOW, "node",
		"its ports are %s, but were %s before; slurm-ib ports shows which is down or "
		"slow; " FORGET_HINT,
		seen, shape_format(judge->arena, &wanted));
	finding->is_transient = have.count < wanted.count;
	finding->at_boot = true;
	finding->waiver = SHAPE_WAIVER;
	finding->level = total;
}

void judge_baseline(const struct judge *judge)
{
	FOR_EACH (expected, &judge->history->baseline.ports) {
		if (!expected->now || !port_is_candidate(expected->now))
			report_missing(judge, expected);
		else if (judge_is_inactive(expected->now))
			judge_report_inactive(judge, expected->now, SEVERITY_CRITICAL,
					      "but was ACTIVE before", true);
		else
			judge_rate(judge, expected);
	}
	judge_inherited(judge);
}
