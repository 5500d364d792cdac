/* SPDX-License-Identifier: MIT */
/* Whether the node has what its baseline expects. */
#include "lib/health/baseline_tag.h"
#include "lib/health/rules.h"

static const char *expectation_of(const struct known_port *known)
{
	return known->is_seeded ? "but the other GPUs each have a working port in this place"
				: "but was ACTIVE before";
}

static void report_missing(const struct judge *judge, const struct known_port *known,
			   enum severity severity)
{
	const struct port_history *past = history_of(judge->history, known->name);
	const char *what =
		known->now ? text_format(judge->arena,
					 "its link layer is now %s, %s; set the port's mode",
					 link_layer_name(known->now->link_layer),
					 expectation_of(known))
			   : text_format(judge->arena,
					 "gone from %s, %s; look for the card in lspci and dmesg",
					 *known->pci ? known->pci : "this node",
					 expectation_of(known));

	FOR_EACH (function, &judge->node->driverless) {
		if (!known->number && text_is(function->address, known->pci)) {
			judge_report_driverless(judge, known->pci, severity, BY_BASELINE);
			return;
		}
	}
	/* Devices may have named it already. */
	FOR_EACH (other, judge->findings)
		if (other->id == FINDING_PORT_MISSING && other->is_demanded &&
		    absent_port_matches(known->name, known->pci,
					&(struct strings){ .at = &other->subject, .count = 1 }))
			return;

	struct finding *finding =
		finding_add(judge->arena, judge->findings, severity, FINDING_PORT_MISSING,
			    known->name, "%s; " FORGET_HINT, what);
	finding->at_boot = !past || !past->was_active || !text_is(past->pci, known->pci);
	finding->port_id = known_id(judge->arena, known);
	finding->is_loss = true;
}

/* MinRate has a finding of its own. */
static void judge_rate(const struct judge *judge, const struct known_port *known,
		       enum severity severity)
{
	const struct port *port = known->now;

	if (port->rate <= 0 || port->rate >= known->rate ||
	    (port->rate < judge->config->min_rate && judge_has_minimums(judge, port)))
		return;

	struct finding *finding =
		REPORT(severity, FINDING_RATE_LOW,
		       "%g Gb/s, but %s %g%s; reseat or replace the cable; " FORGET_HINT,
		       port->rate, known->is_seeded ? "the other GPUs' rails run at" : "ran at",
		       known->rate, known->is_seeded ? "" : " before");
	finding->level = port->rate;
	finding->is_loss = true;
}

/* NULL if the node has what is wanted. */
static struct finding *judge_shape(const struct judge *judge, struct shape_pair shapes,
				   const char *ports, enum severity severity)
{
	bool is_short = shapes.have.count < shapes.wanted.count;

	if (shape_covers(&shapes.have, &shapes.wanted))
		return NULL;

	struct finding *finding = finding_add(
		judge->arena, judge->findings, severity,
		is_short ? FINDING_TOO_FEW_PORTS : FINDING_RATE_LOW, "node",
		"its %s are %s, but were %s before; slurm-ib ports shows which is down or "
		"slow; " FORGET_HINT,
		ports, shape_format(judge->arena, &shapes.have),
		shape_format(judge->arena, &shapes.wanted));
	finding->is_transient = is_short;
	finding->at_boot = finding->is_loss = true;
	finding->key = SHAPE_KEY;
	finding->level = shape_total(&shapes.have);
	return finding;
}

/* A shape names no port, so it falls under each entry of Critical for a port that is not up. */
static bool is_demanded_port_down(const struct judge *judge)
{
	FOR_EACH (pattern, &judge->config->critical) {
		bool is_up = false;

		FOR_EACH (port, &judge->node->ports)
			is_up |= pattern->device && port_is_active(port) &&
				 port_matches(judge->node, port, pattern->device);
		if (!is_up && text_is(waiver_kind(pattern->id), "link"))
			return true;
	}
	return false;
}

static void judge_inherited(const struct judge *judge)
{
	const struct baseline *baseline = &judge->history->baseline;
	struct shape all = baseline_inherited_shape(judge->arena, baseline);

	if (!all.count)
		return;

	struct shape_pair compute =
		baseline_compare_inherited(judge->arena, baseline, judge->config, judge->node);
	struct shape_pair whole = { all, shape_of(judge->arena, judge->node) };
	bool has_others = compute.wanted.count < all.count;

	if (has_others && whole.have.count < all.count && is_demanded_port_down(judge))
		judge_shape(judge, whole, "ports", SEVERITY_CRITICAL)->is_demanded = true;
	else if (!judge_shape(judge, compute, has_others ? "compute ports" : "ports",
			      SEVERITY_CRITICAL) &&
		 has_others)
		judge_shape(judge, whole, "ports", SEVERITY_WARNING);
}

/* Until the like rails have seeded the baseline for good, they seed a copy at each check. */
static struct baseline with_rails(const struct judge *judge, enum severity *severity)
{
	const struct baseline *saved = &judge->history->baseline;
	struct baseline baseline = *saved;

	if (saved->is_seeded)
		return baseline;

	struct rails rails = rails_compare(judge->arena, judge->config, judge->node);
	baseline.ports.count = baseline.ports.capacity = 0;
	FOR_EACH (known, &saved->ports) {
		if (known_is_expected(known) && known->role != ROLE_OTHER && !known->now)
			return *saved;
		PUSH(judge->arena, &baseline.ports, *known);
	}
	baseline_seed(judge->arena, &baseline, &rails);
	*severity = rails.verdict == RAILS_SHORT ? SEVERITY_CRITICAL : SEVERITY_WARNING;
	return baseline;
}

void judge_baseline(const struct judge *judge)
{
	enum severity of_rails = SEVERITY_CRITICAL;
	struct baseline baseline = with_rails(judge, &of_rails);

	FOR_EACH (known, &baseline.ports) {
		enum severity severity = known->is_seeded ? of_rails : SEVERITY_CRITICAL;

		if (!known_is_expected(known))
			continue;
		if (!known->now || known->now->exclusion == EXCLUDED_LINK_LAYER)
			report_missing(judge, known, severity);
		else if (judge_is_inactive(known->now) || known->now->exclusion == EXCLUDED_PARENT)
			judge_report_inactive(judge, known->now, severity, expectation_of(known),
					      BY_BASELINE);
		else
			judge_rate(judge, known, severity);
	}
	judge_inherited(judge);
}
