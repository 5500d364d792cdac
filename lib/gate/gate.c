/* SPDX-License-Identifier: MIT */
/*
 * Carries out the steps of lib/health/drain.c. It has a lock of its own, so that a slow controller
 * never holds up a healthy node's prologs.
 */
#include <errno.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/store.h"
#include "lib/gate/run.h"
#include "lib/gate/scontrol.h"
#include "lib/gate/state_files.h"
#include "lib/read/read.h"

/* Of Timeout, kept back to end scontrol, write the state and exit. */
static const double closing_seconds = 0.4;

#define FAILED "could not "
#define ASKING "ask Slurm about the node"

struct gate {
	struct run *run;
	struct arena *arena;
	struct store store;
	struct drains drains;
	struct situation situation;
	struct slurm_node slurm;
	double deadline;
};

static int save(struct gate *gate)
{
	return store_write(&gate->store, "drains", drains_format(gate->arena, &gate->drains));
}

static const struct finding *fault_of(const struct gate *gate)
{
	return findings_fault(&gate->run->checkup.verdict.findings);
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

static int ask_node(struct gate *gate)
{
	struct drains *drains = &gate->drains;
	const char *earlier_note = drains->failing;

	/* If we fail, Slurm drains the node as "Prolog error". That is then ours. */
	if (fault_of(gate) && gate->run->role == PROLOG && !drains->failing)
		drains->failing = reason_format(gate->arena, gate->situation.verdict, false);
	/* A record that cannot be kept up to date is worse than none. */
	if (save(gate)) {
		*drains = (struct drains){ 0 };
		earlier_note = NULL;
	}

	const char *problem =
		scontrol_show(gate->arena, &gate->run->config, gate->deadline, &gate->slurm);
	if (problem)
		return fail(gate, ASKING, problem);
	gate->situation.slurm = &gate->slurm;
	/* A "Prolog error" that the node has already is not of this run's making. */
	drains->failing = earlier_note;
	/* So that the next outage is logged too. */
	if (drains->last_decision && text_after(drains->last_decision, FAILED ASKING))
		drains->last_decision = NULL;
	return 0;
}

static int drain(struct gate *gate, const char *reason)
{
	save(gate);

	const char *problem =
		scontrol_drain(gate->arena, &gate->run->config, gate->deadline, reason);
	if (problem)
		return fail(gate, "drain the node", problem);
	gate->slurm = (struct slurm_node){ .drained = true, .reason = reason };
	gate->drains.last_decision = NULL;
	log_once(gate, SEVERITY_CRITICAL, text_format(gate->arena, "drained the node: %s", reason));
	return 0;
}

static int undrain(struct gate *gate, const char *why)
{
	save(gate);

	const char *problem = scontrol_undrain(gate->arena, &gate->run->config, gate->deadline);
	if (problem)
		return fail(gate, "undrain the node", problem);
	gate->slurm = (struct slurm_node){ .reason = "" };
	log_once(gate, SEVERITY_INFO, text_format(gate->arena, "undrained the node: %s", why));
	return 0;
}

static bool happened_since(double moment, double since)
{
	return moment > since && moment <= clock_now();
}

static int take_steps(struct gate *gate)
{
	struct run *run = gate->run;

	for (int failed = 0; !failed;) {
		struct drain_step step = drain_step(gate->arena, &gate->drains, &gate->situation);

		if (step.action == RESTART_HISTORY) {
			check_and_log(run, true);
			if (run->checkup.gave_up)
				return 0; /* the next run sees the resume again */
			step.state.amended = clock_now();
		}
		gate->drains = step.state;
		if (step.action == ASK_NODE)
			failed = ask_node(gate);
		else if (step.action == DRAIN)
			failed = drain(gate, step.text);
		else if (step.action == UNDRAIN)
			failed = undrain(gate, step.text);
		else if (step.text)
			log_once(gate, SEVERITY_INFO, step.text);
		if (step.action == LEAVE) {
			if (fault_of(gate) && gate->situation.slurm)
				gate->drains.confirmed = clock_now();
			return 0;
		}
	}
	return -1;
}

int gate_act(struct run *run)
{
	struct gate gate = { .run = run,
			     .arena = run->arena,
			     .store = { .arena = run->arena, .directory = run->config.state_dir },
			     .deadline = run->started + run->config.timeout - closing_seconds };
	struct strings lines;
	int result = 0;

	int lock = store_lock(&gate.store, "drain.lock", gate.deadline);
	if (lock < 0 && errno == ETIMEDOUT)
		return -1; /* whoever holds it is at the same work, and logs it */
	if (lock >= 0 && store_read(&gate.store, "drains", &lines) == 0)
		drains_parse(run->arena, &lines, &gate.drains);
	if (happened_since(gate.drains.amended, run->checkup.verdict.history.finished))
		check_and_log(run, false);
	gate.situation = (struct situation){ .config = &run->config,
					     .verdict = &run->checkup.verdict,
					     .role = run->role,
					     .now = read_facts(&run->root).time };
	if (!fault_of(&gate) || !happened_since(gate.drains.confirmed, run->started))
		result = take_steps(&gate);
	if (lock >= 0) {
		save(&gate);
		close(lock);
	}
	return result;
}
