/* SPDX-License-Identifier: MIT */
#include "probe/last_verdict.h"

#include <stdio.h>

#include "lib/health/judge.h"
#include "lib/read/config_file.h"
#include "lib/state/baseline_dir.h"
#include "lib/state/state.h"

/* Only a check learns of a resume. So where checks have stopped, their last verdict lapses. */
enum {
	VERDICT_SECONDS = HOUR
};

/* What follows the semicolon is a remedy for an administrator, so a job does not get it. */
static void note(const struct finding *fault, struct node_facts *facts)
{
	snprintf(facts->last_fault, sizeof(facts->last_fault), "%s %s: %.*s",
		 finding_name(fault->id), fault->subject, (int)strcspn(fault->message, ";"),
		 fault->message);
}

void last_verdict_note_saved_fault(struct arena *arena, const struct config *config,
				   struct node_facts *facts)
{
	struct store store = state_store(arena, config);

	if (config->action == ACTION_REPORT || !state_may_have_fault(&store, facts))
		return;

	struct history history = state_load(&store, facts).history;
	int64_t age = history_time(history.epoch, facts) - history.now;
	if (findings_fault(&history.findings) && age <= VERDICT_SECONDS)
		note(findings_fault(&history.findings), facts);
}

struct last_verdict last_verdict_load(struct sysroot *root, const struct config *config,
				      const struct node_facts *now)
{
	struct store store = state_store(root->arena, config);
	struct last_verdict verdict = { *config, state_load(&store, now).history };

	config_add_oneslurm(root, &verdict.config);
	return verdict;
}

void last_verdict_note_fault(struct arena *arena, const struct last_verdict *verdict,
			     const struct node *now, struct node_facts *facts)
{
	struct reading reading = { now, .was_read = true };
	struct findings findings =
		judge_reading(arena, &verdict->config, &reading, &verdict->history).findings;

	*facts->last_fault = '\0';
	if (findings_fault(&findings))
		note(findings_fault(&findings), facts);
}

void last_verdict_note_lost_rails(struct arena *arena, const struct config *config,
				  struct node *node)
{
	struct rails rails = rails_compare(arena, config, node);

	if (rails.verdict == RAILS_UNCABLED &&
	    !history_recall(arena, config, node).baseline.is_seeded)
		snprintf(node->facts.lost_rails, sizeof(node->facts.lost_rails), "%zu of %zu",
			 rails.short_ports.count, rails.count);
}
