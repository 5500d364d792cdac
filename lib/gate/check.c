/* SPDX-License-Identifier: MIT */
/*
 * The straight pass: lock, load, judge, save, unlock. A pass that lacks an input, such as Slurm's
 * view of the node, saves no verdict. The input is fetched with no lock held, and the pass made
 * anew.
 */
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/health/judge.h"
#include "lib/read/facts.h"
#include "lib/state/records.h"
#include "lib/state/stuck.h"

static const double retry_seconds = 0.2, boot_retry_seconds = 1;
static const double rounding_seconds = 1e-6; /* of the state file */

/* What lasts from one pass to the next. */
struct passes {
	struct run *run;
	bool is_writable; /* StateDir, as a trial has shown */
	bool has_begun, has_retried_verbs;
	double read_after;	  /* the next pass needs a reading that began after this */
	const struct node *asked; /* a reading with the fabric's answers, until they are saved */
};

static bool is_for_job(const struct run *run)
{
	return run->role == PROLOG || run->role == EPILOG;
}

static bool lies_between(double since, double moment)
{
	return moment > since && moment <= clock_now();
}

static void probe(struct passes *passes, enum fabric_queries queries)
{
	struct run *run = passes->run;

	run_probe(run, queries);
	if (run->reading.node->facts.read_managers && run->answer && run->reading.node->ports.count)
		passes->asked = run->reading.node;
}

/* A port that has been down since boot cannot be asked. Commands find its cable in the state. */
static struct saved_fabric cables_of(struct run *run, const struct node *node,
				     const struct history *history)
{
	struct saved_fabric fabric = fabric_of(run->arena, node);

	FOR_EACH (saved, &fabric.cables)
		if (run->config.fabric && !saved->cable.switch_guid &&
		    !port_is_active(node_port(node, saved->port)))
			saved->cable =
				baseline_cable(&history->baseline, run->reading.node, saved->port);
	return fabric;
}

/* Counters must not go back, so a reading is of no use once a later one has been saved. */
static void refresh_reading(struct passes *passes, int lock, const struct history *history)
{
	struct run *run = passes->run;
	struct reading earlier = run->reading;
	bool is_overtaken =
		lock >= 0 && lies_between(earlier.began + rounding_seconds, history->read_at);
	double after = is_overtaken && history->read_at > passes->read_after ? history->read_at
									     : passes->read_after;

	if (earlier.node && !is_overtaken && earlier.began >= passes->read_after)
		return;
	if (lock < 0 || !run_take_reading(run, lock, after - rounding_seconds))
		probe(passes, run->records ? QUERIES_NONE : QUERIES_DUE);
	if (!run->reading.was_read && earlier.was_read && !is_overtaken)
		run->reading = earlier;
	passes->read_after = 0;
}

static void name_baseline(const struct run *run, struct history *history)
{
	/* A command may know only the host's name, so it keeps the prolog's. */
	if (!history->node_name || run->role != COMMAND)
		history->node_name = run->config.node_name;
}

/* A job reads BaselineDir only once a boot, so that a hung file server holds up no other. */
static void recall_baseline(struct run *run, struct history *history)
{
	const struct node *node = run->reading.node;
	bool is_new = !text_is(history->node_name, run->config.node_name);

	name_baseline(run, history);
	if (is_new && !run->baseline_file.was_tried)
		run->baseline_file =
			baseline_dir_read(run->arena, &run->config, history, &node->facts);
	if (history_lacks(run->arena, history, &run->baseline_file.history, node))
		history_adopt(run->arena, history, &run->baseline_file.history);
}

static void judge_for_command(struct run *run, const struct state *state)
{
	struct verdict *verdict = &run->decision.verdict;

	run->decision = (struct decision){ .verdict = judge_reading(run->arena, &run->config,
								    &run->reading, &state->history),
					   .standing = state->standing };
	if (!run->forgets || !run->reading.was_read)
		return;

	struct findings before = verdict->findings;
	history_forget(run->arena, &verdict->history, &run->config, run->reading.node);
	judge_find(run->arena, &run->config, verdict);
	judge_weigh(run->arena, &run->config, verdict);
	run->given_up.count = 0;
	FOR_EACH (finding, &before)
		if (!findings_find(&verdict->findings, finding->severity, finding->id,
				   finding->subject))
			PUSH(run->arena, &run->given_up, *finding);
}

static void decide(struct passes *passes, bool is_locked, const struct state *state)
{
	struct run *run = passes->run;
	const struct standing *standing = &state->standing;
	double now = clock_now();

	/* Another run has drained or undrained the node since, and that would pass for a resume. */
	if (run->view.has_node == YES && lies_between(run->asked_at, standing->changed))
		run->view.has_node = UNKNOWN;
	run->situation = (struct situation){
		&run->config,
		run->role,
		&run->reading,
		&run->view,
		time(NULL),
		.is_writable = passes->is_writable && (is_locked || run->lock_was_busy),
		.can_save = passes->is_writable && is_locked,
		.was_just_out = lies_between(run->started, standing->seen_out),
		.is_claimed = now < standing->claimed_until && standing->claimed_until < now + HOUR,
		.recorded_since = run_recorded_since(run, state, passes->is_writable),
	};
	if (run->role == COMMAND)
		judge_for_command(run, state);
	else
		run->decision =
			drain_decide(run->arena, &run->situation, &state->history, standing);
}

/*
 * The probe knows only this boot's state. BaselineDir, or the shape that Slurm had, may show that
 * it took the wrong link layer. Returns whether the node must be read again.
 */
static bool follow_link_layer(struct run *run)
{
	enum answer known = run->decision.verdict.history.baseline.is_roce;

	if (run->is_roce || run->config.written[KEY_LinkLayer] || !run->reading.was_read)
		return false;
	if (!known || (known == YES) == (run->reading.node->facts.link_layer == LINK_ETHERNET))
		return false;
	run->is_roce = known;
	return true;
}

/* How long to wait before the node is read again; negative if this reading counts. */
static double pause_for_links(struct passes *passes, const struct state *earlier)
{
	struct run *run = passes->run;
	const struct decision *decision = &run->decision;
	const struct findings *findings = &decision->verdict.findings;
	/* Only a job that could be stopped is worth a second wait. */
	bool is_worth_waiting = !findings_fault(&earlier->history.findings) ||
				(run->role == PROLOG && !earlier->standing.capped_until);

	/* libibverbs silently leaves a device out if memory is short for a moment. */
	if (findings_find(findings, SEVERITY_CRITICAL, FINDING_VERBS_UNUSABLE, NULL) &&
	    !passes->has_retried_verbs) {
		passes->has_retried_verbs = true;
		return 0;
	}
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && finding->is_transient &&
		    is_worth_waiting && clock_now() < run->grace_ends)
			return retry_seconds;
	if (run->is_first && decision->links_are_training && !decision->question &&
	    !decision->standing.waits && clock_now() + boot_retry_seconds < run->boot_ends)
		return boot_retry_seconds;
	return -1;
}

static void save_baseline(struct run *run, const struct history *earlier, struct history *history)
{
	struct arena *arena = run->arena;
	const struct node *node = run->reading.node;
	struct baseline_file *file = &run->baseline_file;

	if (!file->was_tried && (history->baseline_problem ||
				 text_is(history_format(arena, earlier, EXTENT_ESSENTIAL, 0),
					 history_format(arena, history, EXTENT_ESSENTIAL, 0))))
		return;
	/* A job that has waited for the controller has no time left for a slow disk. */
	if (is_for_job(run) && run->slurm.timed_out)
		return;
	if (!file->was_tried)
		*file = baseline_dir_read(arena, &run->config, history, &node->facts);
	/* One that has appeared late is left for the next health check to take. */
	if (history_lacks(arena, history, &file->history, node))
		return;

	const char *problem = baseline_dir_write(arena, &run->config, file, history, &node->facts);
	/* A damaged file is mentioned even once it has been replaced. */
	const char *news = problem ? problem : file->problem;
	if (news && !text_is(news, history->baseline_problem))
		run->baseline_problem = news;
	history->baseline_problem = problem;
}

/* Notes what other runs must know of this one, and what it will log. */
static void note_decision(struct run *run, const struct standing *earlier)
{
	struct decision *decision = &run->decision;
	struct standing *standing = &decision->standing;
	const struct slurm_node *node = &run->view.node;

	if (standing->hold.phase != earlier->hold.phase && decision->action == LEAVE)
		standing->changed = run->asked_at;
	if (decision->action == DRAIN)
		standing->claimed_until = run->deadline;
	if (run->view.has_node == YES && (node->drained || node->down || node->in_fail_state))
		standing->seen_out = run->asked_at;
	if (decision->was_resumed)
		run_log(run, SEVERITY_INFO,
			"an administrator resumed the node, so what it was drained for is waived, "
			"and the counters of those ports start anew");
	if (run->view.has_node == NO || run->view.has_start == NO)
		run_log_once(run, standing, SEVERITY_CRITICAL,
			     text_format(run->arena,
					 "could not ask %s, and the next run tries again: %s",
					 run->view.has_node == NO
						 ? "Slurm about the node"
						 : "when the controller was started",
					 run->slurm.problem));
	else if (run->view.has_node == YES && decision->action == LEAVE)
		run_log_once(run, standing, SEVERITY_INFO, decision->note);
}

/* Returns the pause before the next pass, or a negative number if that needs none. */
static double make_pass(struct passes *passes)
{
	struct run *run = passes->run;
	struct store store = state_store(run->arena, &run->config);
	int lock = run_lock(run, &store);
	struct node_facts now = read_facts(&run->root);
	struct state earlier = state_load(&store, &now);

	/* A job makes no trial unless there is cause for one. */
	if (is_for_job(run) && earlier.has_leftovers)
		passes->is_writable = state_can_be_saved(&store);
	if (!passes->has_begun)
		run->is_first = !earlier.history.first_run;
	passes->has_begun = true;
	refresh_reading(passes, lock, &earlier.history);
	if (lock >= 0)
		run_leave_reading(run, lock);

	struct state state = earlier;
	recall_baseline(run, &state.history);
	if (run->unsaved_history)
		state.history = *run->unsaved_history;
	run->reading.trials = run->trials;
	run_warn_of_jobs(run, &state.jobs);
	decide(passes, lock >= 0, &state);

	struct history *history = &run->decision.verdict.history;
	double pause = follow_link_layer(run) ? 0 : pause_for_links(passes, &earlier);
	bool is_last = pause < 0 && !run->decision.question;
	if (is_last) {
		run->earlier_history = state.history;
		note_decision(run, &earlier.standing);
		if (lock >= 0)
			save_baseline(run, &state.history, history);
		run_follow_jobs(run, &state);
		state.history = *history;
		state.standing = run->decision.standing;
	} else {
		state = earlier;
		state.history.epoch = history->epoch;
	}
	if (passes->asked)
		state.fabric = cables_of(run, passes->asked, history);
	if (lock >= 0 && (is_last || passes->asked))
		run->was_saved = state_save(&store, &state) == 0 && is_last;
	passes->asked = NULL;
	if (lock >= 0)
		close(lock);
	run->state_problem = store.problem ? store.problem : run->state_problem;
	return pause;
}

static void ask(struct passes *passes)
{
	struct run *run = passes->run;
	struct slurm_view *view = &run->view;

	switch (run->decision.question) {
	case ASK_NODE:
		run->asked_at = clock_now();
		view->has_node = slurm_ask_node(&run->slurm, &view->node) ? NO : YES;
		run->answered_at = view->has_node == YES ? clock_now() : run->answered_at;
		break;
	case ASK_START:
		view->has_start = slurm_ask_started(&run->slurm, &view->started) ? NO : YES;
		break;
	case ASK_PORTS:
		run_selftest(run, false);
		if (run->selftest_problem && sysroot_is_live(&run->root))
			run_log(run, SEVERITY_INFO, "the self-test was not completed: %s",
				run->selftest_problem);
		/* A link that went down meanwhile explains a failure. */
		passes->read_after = run->trials->count ? clock_now() : 0;
		break;
	default:
		view->has_cluster = slurm_ask_cluster(&run->slurm, &view->cluster) ? NO : YES;
		if (view->has_cluster == NO)
			run_log(run, SEVERITY_WARNING, "could not look at the other nodes: %s",
				run->slurm.problem);
	}
}

/* What may wait for a switch or a file server is done first, with no lock held. */
static void prepare(struct passes *passes)
{
	struct run *run = passes->run;
	struct store store = state_store(run->arena, &run->config);
	struct node_facts now = read_facts(&run->root);
	struct history history = state_load(&store, &now).history;

	store.problem = NULL;
	passes->is_writable = run->records && state_can_be_saved(&store);
	run->state_problem = store.problem;
	/* A health check that cannot save the answers would ask everything each time. */
	probe(passes, passes->is_writable || !run->records ? QUERIES_DUE : QUERIES_NONE);
	if (run->records && run->reading.was_read)
		stuck_forget(run->arena, &run->config);
	name_baseline(run, &history);
	run->baseline_file = baseline_dir_read(run->arena, &run->config, &history, &now);
}

void run_check(struct run *run)
{
	struct passes passes = { run, .is_writable = true, .read_after = run->started };

	run->slurm = (struct slurm){ run->arena, &run->config, .deadline = run->deadline };
	if (!is_for_job(run))
		prepare(&passes);
	for (;;) {
		double pause = make_pass(&passes);

		if (pause >= 0) {
			passes.read_after = clock_now() + pause / 2;
			clock_sleep(pause);
		} else if (run->decision.question) {
			ask(&passes);
		} else {
			return;
		}
	}
}
