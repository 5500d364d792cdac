/* SPDX-License-Identifier: MIT */
/*
 * Carries out what lib/health/drains.c decides. It has a lock of its own, so that a slow controller
 * never holds up a healthy node's prologs.
 */
#include <errno.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/health/drains.h"
#include "lib/read/read.h"
#include "lib/store.h"
#include "prolog/prolog.h"

/* Of Timeout, kept back to end scontrol, write the state and exit. */
static const double closing_seconds = 0.4;

#define FAILED "could not "
#define ASKING "ask Slurm about the node"

struct gate {
	struct run *run;
	struct arena *arena;
	struct store store;
	struct drains drains;
	double deadline;
	int64_t now;
};

static int save(struct gate *gate)
{
	return store_write(&gate->store, "drains", drains_format(gate->arena, &gate->drains));
}

static void log_once(struct gate *gate, enum severity severity, const char *decision)
{
	if (!text_is(decision, gate->drains.last_decision))
		log_line(gate->arena, severity, "%s", decision);
	gate->drains.last_decision = decision;
}

static int fail(struct gate *gate, const char *act, const char *problem)
{
	log_once(gate, SEVERITY_CRITICAL,
		 text_format(gate->arena, FAILED "%s, and the next run tries again: %s", act,
			     problem));
	return -1;
}

/* If we fail and the node is not drained, Slurm drains it as "Prolog error". That is then ours. */
static int save_with_note(struct gate *gate)
{
	const struct checkup *checkup = &gate->run->checkup;

	if (checkup_fault(checkup) && gate->run->role == PROLOG && !gate->drains.failing)
		gate->drains.failing = drains_reason(gate->arena, checkup);
	return save(gate);
}

static int carry_out(struct gate *gate, const struct slurm_node *slurm)
{
	const struct config *config = &gate->run->config;
	struct drain_decision decision = drains_decide(gate->arena, config, &gate->drains, slurm,
						       &gate->run->checkup, gate->now);
	const char *problem;

	if (decision.action == DRAIN) {
		save_with_note(gate);
		if ((problem = scontrol_drain(gate->arena, config, gate->deadline, decision.text)))
			return fail(gate, "drain the node", problem);
		drains_observe(gate->arena, &gate->drains,
			       &(struct slurm_node){ .drained = true, .reason = decision.text },
			       gate->now);
		gate->drains.last_decision = NULL;
		log_once(gate, SEVERITY_CRITICAL,
			 text_format(gate->arena, "drained the node: %s", decision.text));
	} else if (decision.action == UNDRAIN) {
		gate->drains.phase = BEING_LIFTED;
		save(gate);
		if ((problem = scontrol_undrain(gate->arena, config, gate->deadline)))
			return fail(gate, "undrain the node", problem);
		drains_observe(gate->arena, &gate->drains, &(struct slurm_node){ .reason = "" },
			       gate->now);
		log_once(gate, SEVERITY_INFO,
			 text_format(gate->arena, "undrained the node: %s", decision.text));
	} else if (decision.text) {
		log_once(gate, SEVERITY_INFO, decision.text);
	}
	if (checkup_fault(&gate->run->checkup))
		gate->drains.confirmed = clock_now();
	return 0;
}

static void heed_resume(struct gate *gate)
{
	struct run *run = gate->run;

	/* A fault that came after a healthy spell is not the one that the person let pass. */
	if (checkup_fault(&run->checkup) &&
	    run->checkup.history.healthy_at > gate->drains.seen_drained)
		return;
	check_and_log(run, true);
	if (run->checkup.source == GAVE_UP_WAITING) {
		gate->drains.phase = DRAINED_BY_US; /* so that the next run sees the resume again */
		return;
	}
	log_once(gate, SEVERITY_INFO, "a person resumed the node, so its history starts anew");
	gate->drains.forgotten = clock_now();
}

static bool needs_controller(const struct run *run)
{
	return run->checkup.conclusive &&
	       (checkup_fault(&run->checkup) || run->role == HEALTH_CHECK);
}

static bool happened_since(double moment, double since)
{
	return moment > since && moment <= clock_now();
}

static int ask_controller(struct gate *gate, struct slurm_node *slurm)
{
	struct drains *drains = &gate->drains;
	const char *earlier_note = drains->failing;

	/* A record that cannot be kept up to date is worse than none. */
	if (save_with_note(gate)) {
		*drains = (struct drains){ 0 };
		earlier_note = NULL;
	}

	const char *problem = scontrol_show(gate->arena, &gate->run->config, gate->deadline, slurm);
	if (problem)
		return fail(gate, ASKING, problem);
	/* A "Prolog error" that the node has already is not of this run's making. */
	drains->failing = earlier_note;
	/* So that the next outage is logged too. */
	if (drains->last_decision && text_after(drains->last_decision, FAILED ASKING))
		drains->last_decision = NULL;
	return 0;
}

static int act(struct gate *gate)
{
	struct run *run = gate->run;
	struct slurm_node slurm;

	if (happened_since(gate->drains.forgotten, run->checkup.history.finished))
		check_and_log(run, false);
	if (!run->checkup.conclusive || checkup_fault(&run->checkup))
		gate->drains.good_since = 0;
	if (!needs_controller(run))
		return 0;
	if (checkup_fault(&run->checkup) && (run->config.action == ACTION_REPORT ||
					     happened_since(gate->drains.confirmed, run->started)))
		return 0;

	if (ask_controller(gate, &slurm))
		return -1;
	if (drains_observe(gate->arena, &gate->drains, &slurm, gate->now))
		heed_resume(gate);
	return needs_controller(run) ? carry_out(gate, &slurm) : 0;
}

int gate_act(struct run *run)
{
	struct gate gate = { .run = run,
			     .arena = run->arena,
			     .store = { .arena = run->arena, .folder = run->config.state_dir },
			     .deadline = run->started + run->config.timeout - closing_seconds };

	struct strings lines;

	int lock = store_lock(&gate.store, "drain.lock", gate.deadline);
	if (lock < 0 && errno == ETIMEDOUT)
		return -1; /* whoever holds it is at the same work, and logs it */
	if (lock >= 0 && store_read(&gate.store, "drains", &lines) == 0)
		drains_parse(run->arena, &lines, &gate.drains);
	gate.now = read_facts(&run->root).time;

	int result = act(&gate);
	if (lock >= 0) {
		save(&gate);
		close(lock);
	}
	return result;
}
