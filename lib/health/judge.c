/* SPDX-License-Identifier: MIT */
#include "lib/health/judge.h"

#include "lib/health/reach.h"
#include "lib/health/recovery.h"
#include "lib/health/rules.h"

static void run_rules(const struct judge *judge)
{
	const struct node *node = judge->node;

	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port))
			judge_card_events(judge, port);
	judge_failed_cards(judge);
	judge_named(judge);
	judge_baseline(judge);
	judge_count(judge);
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			judge_link(judge, port);
	judge_fabric(judge);
	judge_reach(judge);
	judge_pcie(judge);
	judge_ipoib(judge);
	judge_roce(judge);
	judge_unknown_speed(judge);
	judge_spelling(judge);
	if (*node->facts.omission)
		finding_add(judge->arena, judge->findings, SEVERITY_WARNING, FINDING_PROBE_FAILED,
			    "events", "%s; if that lasts, look at dmesg", node->facts.omission);
	else if (node->facts.devlink_unknown)
		finding_add(
			judge->arena, judge->findings, SEVERITY_INFO, FINDING_PROBE_FAILED,
			"devlink",
			"it did not answer, so the cards' health reporters were not read; that is "
			"usual during a firmware update or a reload");
	judge_name_cables(judge);
}

static void judge_failure(const struct judge *judge, const struct reading *reading)
{
	bool is_repeated = judge->history->timeouts > 1;

	if (reading->timed_out)
		finding_add(judge->arena, judge->findings,
			    is_repeated ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			    FINDING_PROBE_TIMEOUT, "node",
			    "the hardware did not answer within %.3g s%s; look in dmesg for hung "
			    "firmware, and reset the card or reboot",
			    config_probe_seconds(judge->config),
			    is_repeated ? ", twice in a row" : "");
	else if (!judge->config->unusable)
		finding_add(judge->arena, judge->findings, SEVERITY_WARNING, FINDING_PROBE_FAILED,
			    "node",
			    "the node was not checked: %s; if that lasts, look at its load and at "
			    "dmesg",
			    reading->problem);
}

/* The port that a finding is about, or that its interface is on. NULL if it is gone. */
static const struct port *port_of(const struct node *node, const struct finding *finding)
{
	const struct interface *interface = node_interface(node, finding->subject);

	if (finding_kinds[finding->id].subject == SUBJECT_INTERFACE)
		return interface && interface->port != NO_PORT ? &node->ports.at[interface->port]
							       : NULL;
	return finding->id == FINDING_PORT_MISSING ? NULL : node_port(node, finding->subject);
}

static void identify(const struct judge *judge, struct finding *finding)
{
	const struct port *port = port_of(judge->node, finding);

	if (port)
		finding->port_id = judge_port_id(judge, port);
	if (!finding->key)
		finding->key = waiver_key(judge->arena, finding->id,
					  finding->port_id && finding_kinds[finding->id].subject !=
								      SUBJECT_INTERFACE
						  ? finding->port_id
						  : finding->subject);
}

void judge_find(struct arena *arena, const struct config *config, struct verdict *verdict)
{
	struct judge judge = { arena, config, verdict->reading->node, &verdict->history,
			       &verdict->found };
	struct baseline *baseline = &verdict->history.baseline;

	reach_apply(arena, config, verdict);
	verdict->found = (struct findings){ 0 };
	if (verdict->reading->was_read)
		run_rules(&judge);
	else
		judge_failure(&judge, verdict->reading);
	FOR_EACH (warning, &config->warnings)
		PUSH(arena, &verdict->found, *warning);
	FOR_EACH (finding, &verdict->found)
		identify(&judge, finding);
	baseline->waivers = recovery_outstanding(arena, config, verdict, &baseline->waivers);
}

static bool is_about_device(const struct node *node, const struct baseline *baseline,
			    const struct finding *finding, const char *device)
{
	const struct strings devices = { .at = &device, .count = 1 };
	const struct port *port = port_of(node, finding);

	if (port)
		return port_matches(node, port, device);
	FOR_EACH (known, &baseline->ports)
		if (text_is(known->name, finding->subject) &&
		    absent_port_matches(known->interface ? known->interface : "", known->pci,
					&devices))
			return true;
	return absent_port_matches(finding->subject, finding->subject, &devices);
}

int judge_matches(const struct finding_patterns *patterns, const struct node *node,
		  const struct baseline *baseline, const struct finding *finding)
{
	int closeness = 0;

	FOR_EACH (pattern, patterns) {
		if (pattern->id != finding->id)
			continue;
		if (pattern->device && is_about_device(node, baseline, finding, pattern->device))
			return 2;
		closeness |= !pattern->device;
	}
	return closeness;
}

static bool card_has_no_compute_port(const struct baseline *baseline, const char *pci)
{
	bool has_other_port = false;

	FOR_EACH (known, &baseline->ports) {
		if (!*pci || strncmp(known->pci, pci, strcspn(pci, ".") + 1) != 0)
			continue;
		if (known->role != ROLE_OTHER && (known->is_expected || known_is_active(known)))
			return false;
		has_other_port |= known->role == ROLE_OTHER;
	}
	return has_other_port;
}

/* A card's fault, and a port that has never worked, go by the other ports of the card. */
static bool spares_jobs(struct arena *arena, const struct verdict *verdict,
			const struct finding *finding)
{
	const struct baseline *baseline = &verdict->history.baseline;
	const struct known_port *known =
		finding->port_id ? baseline_of_finding(arena, baseline, finding) : NULL;
	const struct port *port = port_of(verdict->reading->node, finding);

	if (!known)
		return port ? !port_is_link(verdict->reading->node, port)
			    : card_has_no_compute_port(baseline, finding->subject);
	/* A test cable in a spare port flaps too. */
	if (!known->is_expected && known->role != ROLE_COMPUTE &&
	    (finding_kinds[finding->id].traits & WEAR))
		return true;
	if (finding->id == FINDING_HCA_FAULT || known->role == ROLE_UNKNOWN)
		return card_has_no_compute_port(baseline, known->pci);
	return known->role == ROLE_OTHER;
}

/* Why a critical finding is only a warning, or NULL. */
static const char *excuse_of(struct arena *arena, const struct verdict *verdict,
			     const struct finding *finding)
{
	const struct waiver *waiver =
		waivers_find(arena, &verdict->history.baseline.waivers, finding->key);

	if (finding->is_demanded)
		return NULL;
	if (spares_jobs(arena, verdict, finding))
		return "not a compute port";
	if (!waiver || finding->level < waiver->level)
		return NULL;
	return waiver->is_fleets ? "accepted, since most like nodes have it too"
				 : "waived by a resume";
}

static struct finding weigh(struct arena *arena, const struct config *config,
			    struct verdict *verdict, struct finding finding)
{
	const struct node *node = verdict->reading->node;
	int ignored = judge_matches(&config->ignore, node, &verdict->history.baseline, &finding);
	const char *excuse;

	if (finding.severity == SEVERITY_INFO)
		return finding;
	if (judge_matches(&config->critical, node, &verdict->history.baseline, &finding) >
	    ignored) {
		finding.severity = SEVERITY_CRITICAL;
		finding.is_demanded = true;
	} else if (ignored) {
		if (finding.is_loss && finding.severity == SEVERITY_CRITICAL)
			waivers_add(arena, &verdict->history.baseline.ignored,
				    waiver_of(&finding, 0));
		finding.severity = SEVERITY_WARNING;
	} else if (finding.severity == SEVERITY_CRITICAL &&
		   (excuse = excuse_of(arena, verdict, &finding))) {
		finding.severity = SEVERITY_WARNING;
		finding.message = text_format(arena, "%s (%s)", finding.message, excuse);
	}
	return finding;
}

/* A date in the future counts as now. */
static int64_t first_seen(const struct findings *earlier, const struct finding *finding,
			  int64_t now)
{
	const struct finding *same =
		findings_find(earlier, SEVERITY_WARNING, finding->id, finding->subject);

	return same && same->since < now ? same->since : now;
}

void judge_weigh(struct arena *arena, const struct config *config, struct verdict *verdict)
{
	const struct node *node = verdict->reading->node;
	struct history *history = &verdict->history;

	if (verdict->reading->was_read && history->baseline.inherited.compute)
		baseline_learn_roles(arena, &history->baseline, config, node);
	verdict->findings = (struct findings){ 0 };
	history->baseline.ignored = (struct waivers){ 0 };
	FOR_EACH (finding, &verdict->found)
		PUSH(arena, &verdict->findings, weigh(arena, config, verdict, *finding));
	FOR_EACH (finding, &verdict->findings)
		finding->since = first_seen(&history->findings, finding, node->facts.time);
	history->findings = verdict->findings;
	if (!verdict->reading->was_read || findings_fault(&verdict->findings))
		return;
	/* A node with no active port does not count, since its driver may not have loaded yet. */
	FOR_EACH (port, &node->ports)
		if (port_is_active_candidate(port))
			history->healthy_at = history->now;
	baseline_learn_roles(arena, &history->baseline, config, node);
}

struct verdict judge_reading(struct arena *arena, const struct config *config,
			     const struct reading *reading, const struct history *earlier)
{
	struct verdict verdict = { reading,
				   .history = history_advance(arena, earlier, config, reading) };

	judge_find(arena, config, &verdict);
	judge_weigh(arena, config, &verdict);
	return verdict;
}
