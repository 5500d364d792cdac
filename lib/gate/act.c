/* SPDX-License-Identifier: MIT */
/* Carries out a decision in Slurm, with no lock held, and then notes what has come of it. */
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/gate/run.h"

/* Slurm has no compare-and-set, so nothing is written on the strength of an older answer. */
static const double fresh_seconds = 0.25;

enum outcome {
	DONE,
	OVERTAKEN, /* somebody has changed the node since the decision */
	FAILED,
};

static bool has_same_state(const struct slurm_node *a, const struct slurm_node *b)
{
	return a->drained == b->drained && a->down == b->down &&
	       a->in_fail_state == b->in_fail_state && a->rebooting == b->rebooting &&
	       text_is(a->reason, b->reason);
}

/* Brings the node up to date, if the last answer is too old. Returns -1 if that failed. */
static int refresh(struct run *run, struct slurm_node *node)
{
	if (clock_now() <= run->answered_at + fresh_seconds)
		return 0;
	if (slurm_ask_node(&run->slurm, node))
		return -1;
	run->answered_at = clock_now();
	return 0;
}

static enum outcome change_state(struct run *run, struct slurm_node *node)
{
	const struct decision *decision = &run->decision;

	/* An undrain that the state does not know of would pass for a resume. */
	if (decision->action == LEAVE || (decision->action == UNDRAIN && !run->was_saved))
		return decision->action == LEAVE ? DONE : OVERTAKEN;
	if (refresh(run, node))
		return FAILED;
	if (!has_same_state(node, &run->view.node))
		return OVERTAKEN;
	if (decision->action == UNDRAIN ? slurm_undrain(&run->slurm)
					: slurm_drain(&run->slurm, decision->reason))
		return FAILED;
	run->has_drained = !node->drained;
	return DONE;
}

static enum outcome publish(struct run *run, struct slurm_node *node)
{
	if (refresh(run, node))
		return FAILED;
	if (!text_is(node->comment, run->view.node.comment))
		return OVERTAKEN;
	return slurm_set_comment(&run->slurm, run->decision.comment) ? FAILED : DONE;
}

static void log_failure(struct run *run, struct standing *standing, const char *act)
{
	run_log_once(run, standing, SEVERITY_CRITICAL,
		     text_format(run->arena, "could not %s, and the next run tries again: %s", act,
				 run->slurm.problem));
}

static void note_change(struct run *run, enum outcome outcome, struct state *state)
{
	const struct decision *decision = &run->decision;
	struct standing *standing = &state->standing;
	bool undrains = decision->action == UNDRAIN;

	standing->claimed_until = 0;
	if (outcome == FAILED)
		log_failure(run, standing, undrains ? "undrain the node" : "drain the node");
	if (outcome != DONE)
		return;
	run->situation.real_time = time(NULL);
	drain_note_action(run->arena, &run->situation, decision, &state->history, standing);
	standing->changed = clock_now();
	standing->seen_out = undrains ? 0 : standing->changed;
	standing->last_decision = NULL;
	run_log(run, undrains ? SEVERITY_INFO : SEVERITY_CRITICAL, "%s the node: %s",
		undrains ? "undrained" : "drained", undrains ? decision->note : decision->reason);
}

static void note_comment(struct run *run, enum outcome outcome, struct state *state)
{
	if (outcome == DONE)
		state->standing.published = run->decision.undated_comment;
	else if (outcome == FAILED)
		log_failure(run, &state->standing, "set the node's comment");
}

/* Another run may have saved the state since this one did, so it is loaded again. */
static void note(struct run *run, void (*change)(struct run *, enum outcome, struct state *),
		 enum outcome outcome)
{
	struct store store = state_store(run->arena, &run->config);
	int lock = run->was_saved ? run_lock(run, &store) : -1;
	struct state state = { run->decision.verdict.history, .standing = run->decision.standing };

	if (lock >= 0)
		state = state_load(&store, &run->reading.node->facts);
	change(run, outcome, &state);
	run->decision.standing = state.standing;
	if (lock < 0)
		return;
	state_save(&store, &state);
	close(lock);
}

int run_act(struct run *run)
{
	struct slurm_node node = run->view.node;
	enum outcome outcome = change_state(run, &node);

	if (run->decision.action != LEAVE)
		note(run, note_change, outcome);
	/* A comment that cannot be set is no reason to stop anything. */
	if (outcome == DONE && run->decision.comment)
		note(run, note_comment, publish(run, &node));
	return run->view.has_node == NO || (outcome == FAILED && !node.drained) ? -1 : 0;
}
