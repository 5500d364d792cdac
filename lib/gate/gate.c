/* SPDX-License-Identifier: MIT */
/*
 * Carries out the steps of lib/health/drain.c. It has a lock of its own, so that a slow controller
 * never holds up a healthy node's prologs.
 */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/read/config_in_force.h"
#include "lib/read/facts.h"
#include "lib/state/state.h"

/* Of Timeout, kept back to end scontrol, write the state and exit. */
static const double closing_seconds = 0.4;
/* Slurm has no compare-and-set, so nothing is written on the strength of an older answer. */
static const double fresh_seconds = 0.25;

static const double rounding_seconds = 1e-6; /* of the state files */

#define FAILED "could not "

enum outcome {
	GO_ON,
	DONE,
	GAVE_UP,
};

struct gate {
	struct run *run;
	struct store store;
	bool locked;
	struct situation situation;
	/* What the situation points to, once it was asked for. */
	struct slurm_node node;
	struct slurm_nodes cluster;
	int64_t controller_started;
	double answered; /* about the node */
};

static bool is_kept_in_service(const struct run *run)
{
	struct store store = state_store(run->arena, &run->config);

	return run->config.max_drained.count != UNSET && state_load_drains(&store).capped_until;
}

void run_configure(struct run *run, const struct config_source *source)
{
	static const char *const consequences[] = {
		[CONFIG_LAST_VALID] = "this boot's last valid file is used",
		[CONFIG_ABSENT] = "the defaults are used",
		[CONFIG_UNUSABLE] = "the node is not checked",
	};
	const char *error;
	enum config_outcome outcome =
		config_load_in_force(&run->root, source, true, &run->config, &error);

	if (outcome != CONFIG_VALID)
		finding_add(run->arena, &run->config.warnings, SEVERITY_WARNING,
			    FINDING_CONFIG_INVALID, "ib.conf", "%s: %s", consequences[outcome],
			    error);
}

static void check(struct run *run, bool asks_fabric)
{
	/* Only a job that would be stopped is worth a second wait. */
	struct checkup_request request = { .started = run->started,
					   .record = true,
					   .for_job = run->role != HEALTH_CHECK,
					   .asks_fabric = asks_fabric,
					   .has_slurm_name = true,
					   .waits_for_links = run->config.action == ACTION_DRAIN,
					   .repeats_wait = run->role == PROLOG &&
							   !is_kept_in_service(run) };
	struct checkup first = run->checkup;

	run->checkup = checkup_run(&run->root, &run->config, &request);
	if (!first.verdict.node || first.verdict.is_copied)
		return;
	run->checkup.earlier_findings = first.earlier_findings;
	if (first.baseline_problem)
		run->checkup.baseline_problem = first.baseline_problem;
}

void run_check(struct run *run)
{
	check(run, run->role == HEALTH_CHECK);
}

static int save(struct gate *gate)
{
	return gate->locked ? state_save_drains(&gate->store, &gate->run->drains) : -1;
}

static const struct finding *fault_of(const struct run *run)
{
	return findings_fault(&run->checkup.verdict.findings);
}

static void log_once(struct run *run, enum severity severity, const char *decision)
{
	if (!text_is(decision, run->drains.last_decision))
		run_log(run, severity, "%s", decision);
	run->drains.last_decision = decision;
}

static enum outcome fail(struct run *run, const char *act)
{
	log_once(run, SEVERITY_CRITICAL,
		 text_format(run->arena, FAILED "%s, and the next run tries again: %s", act,
			     run->slurm.problem));
	return GAVE_UP;
}

/* If we fail, Slurm drains the node as "Prolog error". That is then ours. */
static void note_failing(struct run *run)
{
	if (fault_of(run) && run->role == PROLOG && !run->drains.failing)
		run->drains.failing =
			reason_format(run->arena, &run->checkup.verdict, fault_of(run), false);
}

static enum outcome ask_node(struct gate *gate)
{
	struct run *run = gate->run;
	struct drains *drains = &run->drains;
	const char *earlier_note = drains->failing;

	note_failing(run);
	/* A record that cannot be kept up to date is worse than none. */
	if (save(gate) && !gate->situation.slurm) {
		*drains = (struct drains){ 0 };
		earlier_note = NULL;
	}
	if (slurm_ask_node(&run->slurm, &gate->node))
		return fail(run, "ask Slurm about the node");
	gate->situation.slurm = &gate->node;
	gate->answered = clock_now();
	/* A "Prolog error" that the node has already is not of this run's making. */
	drains->failing = earlier_note;
	/* So that the next outage is logged too. */
	if (drains->last_decision && text_after(drains->last_decision, FAILED "ask"))
		drains->last_decision = NULL;
	return GO_ON;
}

/* Without the other nodes, the drain is the node's own, and no cap is known to be reached. */
static enum outcome ask_cluster(struct gate *gate)
{
	struct run *run = gate->run;

	gate->situation.cluster = &gate->cluster;
	if (slurm_ask_cluster(&run->slurm, &gate->cluster) == 0)
		return GO_ON;
	if (run->slurm.timed_out)
		return fail(run, "look at the other nodes");
	run_log(run, SEVERITY_WARNING, FAILED "look at the other nodes: %s", run->slurm.problem);
	return GO_ON;
}

/* The next run tries again. Until then the verdict is in doubt, and stops no job. */
static enum outcome postpone(struct run *run)
{
	run->checkup.verdict.conclusive = false;
	return DONE;
}

static enum outcome ask_controller(struct gate *gate)
{
	struct run *run = gate->run;

	gate->situation.controller_started = &gate->controller_started;
	if (slurm_ask_started(&run->slurm, &gate->controller_started) == 0)
		return GO_ON;
	fail(run, "ask when the controller was started");
	return postpone(run);
}

static enum outcome drain(struct gate *gate, const char *reason)
{
	struct run *run = gate->run;

	save(gate);
	if (slurm_drain(&run->slurm, reason))
		return fail(run, "drain the node");
	if (!gate->node.drained)
		run->new_reason = reason;
	gate->node.drained = true;
	gate->node.reason = reason;
	run->drains.last_decision = NULL;
	log_once(run, SEVERITY_CRITICAL, text_format(run->arena, "drained the node: %s", reason));
	return GO_ON;
}

static enum outcome undrain(struct gate *gate, const char *why)
{
	struct run *run = gate->run;

	save(gate);
	if (slurm_undrain(&run->slurm))
		return fail(run, "undrain the node");
	gate->node.drained = false;
	gate->node.reason = "";
	log_once(run, SEVERITY_INFO, text_format(run->arena, "undrained the node: %s", why));
	return GO_ON;
}

static enum outcome amend(struct gate *gate, const struct drain_step *step)
{
	struct run *run = gate->run;
	double deadline = run->started + config_probe_seconds(&run->config) + 1;

	if (checkup_amend(&run->root, &run->config, &step->amendment, deadline, &run->checkup))
		return postpone(run);
	run->drains = step->state;
	run->drains.amended =
		run->checkup.was_read ? run->checkup.verdict.history.finished : clock_now();
	if (step->text)
		log_once(run, SEVERITY_INFO, step->text);
	/* This verdict was copied from a concurrent run, which kept no port data. Probe again. */
	if (run->checkup.verdict.is_copied)
		check(run, false);
	return GO_ON;
}

static enum outcome leave(struct gate *gate, const struct drain_step *step)
{
	struct run *run = gate->run;

	if (step->text)
		log_once(run, SEVERITY_INFO, step->text);
	if (fault_of(run) && gate->situation.slurm)
		run->drains.confirmed = clock_now();
	/* A comment that cannot be set is no reason to stop anything. */
	if (step->comment && slurm_set_comment(&run->slurm, step->comment)) {
		run->drains.published = NULL;
		fail(run, "set the node's comment");
	}
	return DONE;
}

static enum outcome take_step(struct gate *gate)
{
	struct run *run = gate->run;
	struct drain_step step = drain_step(run->arena, &run->drains, &gate->situation);
	bool writes = step.action == DRAIN || step.action == UNDRAIN || step.comment;

	if (writes && clock_now() > gate->answered + fresh_seconds)
		return ask_node(gate);
	if (step.action == AMEND_HISTORY)
		return amend(gate, &step);
	run->drains = step.state;
	switch (step.action) {
	case ASK_NODE:
		return ask_node(gate);
	case ASK_CLUSTER:
		return ask_cluster(gate);
	case ASK_CONTROLLER:
		return ask_controller(gate);
	case DRAIN:
		return drain(gate, step.text);
	case UNDRAIN:
		return undrain(gate, step.text);
	default:
		return leave(gate, &step);
	}
}

static int take_steps(struct gate *gate)
{
	enum outcome outcome = GO_ON;

	while (outcome == GO_ON && clock_now() < gate->run->slurm.deadline)
		outcome = take_step(gate);
	if (outcome == DONE)
		return 0;
	if (!gate->situation.slurm || !gate->node.drained)
		note_failing(gate->run);
	return -1;
}

static bool happened_since(double moment, double since)
{
	return moment > since && moment <= clock_now();
}

int gate_act(struct run *run)
{
	struct gate gate = { .run = run, .store = state_store(run->arena, &run->config) };
	int result = 0;

	run->slurm =
		(struct slurm){ run->arena, &run->config,
				.deadline = run->started + run->config.timeout - closing_seconds };
	if (!fault_of(run) && run->role != HEALTH_CHECK) {
		if (run->config.metrics_file && !run->checkup.verdict.is_copied)
			run->drains = state_load_drains(&gate.store);
		return 0;
	}

	int lock = store_lock(&gate.store, "drain.lock", run->slurm.deadline);
	if (lock < 0 && errno == ETIMEDOUT)
		return -1; /* whoever holds it is at the same work, and logs it */
	gate.locked = lock >= 0;
	run->drains = gate.locked ? state_load_drains(&gate.store) : (struct drains){ 0 };
	if (happened_since(run->drains.amended,
			   run->checkup.verdict.history.finished + rounding_seconds))
		check(run, false);
	gate.situation = (struct situation){ .config = &run->config,
					     .verdict = &run->checkup.verdict,
					     .role = run->role,
					     .now = read_facts(&run->root),
					     .real_time = time(NULL) };
	if (run->role == HEALTH_CHECK || !happened_since(run->drains.confirmed, run->started))
		result = take_steps(&gate);
	save(&gate);
	if (gate.locked)
		close(lock);
	return result;
}
