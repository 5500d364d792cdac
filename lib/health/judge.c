/* SPDX-License-Identifier: MIT */
#include "lib/health/judge.h"

#include "lib/health/baseline_tag.h"
#include "lib/health/rules.h"

static void add_settings_and_ignore(struct arena *arena, const struct config *config,
				    struct findings *findings)
{
	FOR_EACH (warning, &config->warnings)
		PUSH(arena, findings, *warning);
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && config->ignore.has[finding->id])
			finding->severity = SEVERITY_WARNING;
}

static void apply_waivers(const struct judge *judge)
{
	FOR_EACH (finding, judge->findings) {
		if (finding->severity != SEVERITY_CRITICAL ||
		    !(finding_kinds[finding->id].traits & WAIVABLE) ||
		    !baseline_waives(judge->arena, &judge->history->baseline, finding))
			continue;
		finding->severity = SEVERITY_WARNING;
		finding->message =
			text_format(judge->arena, "%s (waived by a resume)", finding->message);
	}
}

struct findings judge_node(struct arena *arena, const struct config *config,
			   const struct node *node, const struct history *history)
{
	struct findings findings = { 0 };
	struct judge judge = { arena, config, node, history, &findings };

	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port))
			judge_card_events(&judge, port);
	judge_failed_cards(&judge);
	judge_named(&judge);
	judge_baseline(&judge);
	judge_rails(&judge);
	judge_count(&judge);
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			judge_link(&judge, port);
	judge_fabric(&judge);
	judge_pcie(&judge);
	judge_ipoib(&judge);
	if (*node->facts.omission)
		finding_add(arena, &findings, SEVERITY_WARNING, FINDING_PROBE_FAILED, "events",
			    "%s; if that lasts, look at dmesg", node->facts.omission);
	judge_name_cables(&judge);
	apply_waivers(&judge);
	add_settings_and_ignore(arena, config, &findings);
	return findings;
}

struct findings judge_reading(struct arena *arena, const struct config *config,
			      const struct node *node, const struct history *earlier)
{
	struct history history = history_advance(arena, earlier, config, node);

	return judge_node(arena, config, node, &history);
}

/* Whether a rate or a PCIe link that the baseline has could not be read this time. */
static bool lacks_a_figure(const struct expected_port *expected)
{
	const struct port *port = expected->now;

	if (!port || !port_is_active_candidate(port))
		return false;
	for (int i = 0; i < PCIE_MEASURES; i++)
		if (expected->path[i] > 0 && port->path[i].own <= 0)
			return true;
	return expected->rate > 0 && port->rate <= 0;
}

/* Call this only on a healthy node: a port that is down has no rate, and would lose its waiver. */
static void drop_cleared_waivers(struct arena *arena, struct verdict *verdict)
{
	struct baseline *baseline = &verdict->history.baseline;
	struct waivers kept = { 0 };
	bool any_waivable = false;

	FOR_EACH (port, &verdict->node->ports)
		if (port_is_candidate(port) && port->state == PORT_UNKNOWN)
			return;
	FOR_EACH (expected, &baseline->ports)
		if (lacks_a_figure(expected))
			return;
	FOR_EACH (finding, &verdict->findings) {
		const struct waiver *waiver = waivers_find(&baseline->waivers, finding->waiver);

		any_waivable |= finding->waiver != NULL;
		if (waiver && !waivers_find(&kept, waiver->key))
			PUSH(arena, &kept, *waiver);
	}
	baseline->waivers = kept;
	if (!any_waivable) {
		baseline->inherited.waived = 0;
		baseline->inherited.waivers = NULL;
	}
}

void judge_verdict(struct arena *arena, const struct config *config, struct verdict *verdict)
{
	verdict->findings = judge_node(arena, config, verdict->node, &verdict->history);
	verdict->conclusive = true;
	if (findings_fault(&verdict->findings))
		return;
	/* A node with no active port does not count, since its driver may not have loaded yet. */
	FOR_EACH (port, &verdict->node->ports)
		if (port_is_active_candidate(port))
			verdict->history.healthy_at = verdict->node->facts.time;
	drop_cleared_waivers(arena, verdict);
}

struct findings judge_probe_failure(struct arena *arena, const struct config *config,
				    const struct history *history, bool timed_out,
				    const char *problem)
{
	struct findings findings = { 0 };

	if (timed_out)
		finding_add(arena, &findings,
			    history->timeouts > 1 ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			    FINDING_PROBE_TIMEOUT, "node",
			    "the hardware did not answer within %.3g s%s; look in dmesg for hung "
			    "firmware, and reset the card or reboot",
			    config_probe_seconds(config),
			    history->timeouts > 1 ? ", twice in a row" : "");
	else if (!config->unusable)
		finding_add(arena, &findings, SEVERITY_WARNING, FINDING_PROBE_FAILED, "node",
			    "the node was not checked: %s; if that lasts, look at its load and at "
			    "dmesg",
			    problem);
	add_settings_and_ignore(arena, config, &findings);
	return findings;
}
