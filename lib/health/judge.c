/* SPDX-License-Identifier: MIT */
#include "lib/health/judge.h"

static void add_settings_and_ignore(struct arena *arena, const struct config *config,
				    struct findings *findings)
{
	FOR_EACH (warning, &config->warnings)
		PUSH(arena, findings, *warning);
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && config->ignore.has[finding->id])
			finding->severity = SEVERITY_WARNING;
}

struct findings judge_node(struct arena *arena, const struct config *config,
			   const struct node *node, const struct history *history)
{
	struct findings findings = { 0 };
	struct judge judge = { arena, config, node, history, &findings };

	judge_presence(&judge);
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			judge_link(&judge, port);
	judge_ipoib(&judge);
	add_settings_and_ignore(arena, config, &findings);
	return findings;
}

struct findings judge_first_sight(struct arena *arena, const struct config *config,
				  const struct node *node)
{
	struct history history = history_advance(arena, &(struct history){ 0 }, config, node);

	return judge_node(arena, config, node, &history);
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
	else
		finding_add(arena, &findings, SEVERITY_WARNING, FINDING_PROBE_FAILED, "node",
			    "the node was not checked: %s; if that lasts, look at its load and at "
			    "dmesg",
			    problem);
	add_settings_and_ignore(arena, config, &findings);
	return findings;
}
