/* SPDX-License-Identifier: MIT */
#include "lib/gate/checkup.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/health/judge.h"
#include "lib/read/facts.h"
#include "lib/read/probe.h"
#include "lib/state/fabric_file.h"
#include "lib/state/state.h"
#include "lib/state/state_records.h"
#include "lib/state/stuck.h"
#include "lib/state/vpd_file.h"

static const double retry_seconds = 0.2;
static const struct node unread;

struct check {
	struct sysroot *root;
	struct arena *arena;
	const struct config *config;
	const struct checkup_request *request;
	double deadline;
	struct store store;
	bool holds_lock;
	bool link_came_up; /* during GraceTime */
	struct history earlier;
	struct probe *probe;
	double read_at; /* when the probe began */
	struct checkup checkup;
};

static void judge(struct check *check)
{
	struct verdict *verdict = &check->checkup.verdict;
	const struct probe *probe = check->probe;
	bool timed_out = probe->outcome == PROBE_TIMED_OUT;

	verdict->node = &probe->node;
	check->checkup.was_read = probe->outcome == PROBE_OK;
	if (check->checkup.was_read) {
		verdict->history =
			history_advance(check->arena, &check->earlier, check->config, &probe->node);
		judge_verdict(check->arena, check->config, verdict);
		return;
	}
	verdict->history = history_skip(check->arena, &check->earlier, &probe->node, timed_out);
	verdict->findings = judge_probe_failure(check->arena, check->config, &verdict->history,
						timed_out, probe->problem);
	verdict->conclusive = findings_fault(&verdict->findings);
}

static struct probe *no_probe(const struct check *check, const char *why)
{
	struct probe *result = arena_alloc(check->arena, 1, sizeof(*result));

	*result = (struct probe){ .outcome = PROBE_FAILED,
				  .problem = why,
				  .node.facts = read_facts(check->root) };
	return result;
}

static struct probe *probe(const struct check *check, enum fabric_queries queries)
{
	struct probe_request request = { .config = check->config,
					 .profile = PROFILE_HEALTH,
					 .queries = queries,
					 .for_job = check->request->for_job,
					 .keeps_state = check->request->record };
	bool had_time = check->deadline - clock_now() > config_probe_seconds(check->config) / 2;
	struct probe *result = arena_alloc(check->arena, 1, sizeof(*result));

	*result = probe_run(check->root, &request, check->deadline);
	if (check->request->record)
		vpd_file_add(check->arena, check->config, result->node.facts.boot_id,
			     &result->new_vpds);
	if (result->outcome == PROBE_TIMED_OUT && !had_time)
		return no_probe(check, "the time went in waiting for another check");
	return result;
}

/* A switch may take seconds to answer, so this is never called under a lock. */
static struct probe *probe_with_fabric(const struct check *check)
{
	bool records = check->request->record;

	/* A health check that cannot save the answers would ask everything each time. */
	if (records && !fabric_can_be_saved(check->arena, check->config))
		return probe(check, QUERIES_NONE);

	struct probe *result = probe(check, QUERIES_DUE);
	if (records && result->is_whole && result->node.ports.count)
		fabric_save(check->arena, check->config, &result->node);
	return result;
}

/* If this probe fails, the verdict before it stands. */
static void probe_again(struct check *check)
{
	double now = clock_now();
	struct probe *again = probe(check, check->request->record ? QUERIES_NONE : QUERIES_DUE);

	if (again->outcome == PROBE_OK) {
		check->probe = again;
		check->read_at = now;
		judge(check);
	}
}

static bool has_transient_fault(const struct findings *findings)
{
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && finding->is_transient)
			return true;
	return false;
}

static void probe_and_judge(struct check *check)
{
	const struct checkup_request *request = check->request;
	const struct findings *findings = &check->checkup.verdict.findings;
	double grace_ends = request->started + check->config->grace_time;

	if (!check->probe) {
		check->read_at = clock_now();
		check->probe = check->config->unusable ? no_probe(check, NULL)
						       : probe(check, QUERIES_NONE);
	}
	if (request->forget && check->probe->outcome == PROBE_OK)
		check->earlier = history_forgotten(check->arena, &check->earlier, check->config,
						   &check->probe->node);
	judge(check);
	/* libibverbs silently leaves a device out if memory is short for a moment. */
	if (findings_find(findings, SEVERITY_CRITICAL, FINDING_VERBS_UNUSABLE, NULL))
		probe_again(check);
	if (!request->waits_for_links ||
	    (findings_fault(&check->earlier.findings) && !request->repeats_wait))
		return;
	while (has_transient_fault(findings) && clock_now() < grace_ends &&
	       clock_now() + 2 * retry_seconds < check->deadline) {
		clock_sleep(retry_seconds);
		probe_again(check);
		check->link_came_up = !has_transient_fault(findings);
	}
}

/* A port that has been down since boot cannot be asked. Commands find its cable in this file. */
static void save_cables_of_down_ports(struct check *check)
{
	struct node *node = &check->probe->node;
	bool any = false;

	FOR_EACH (port, &node->ports) {
		if (!check->config->fabric || port_is_active(port) || port->cable.switch_guid)
			continue;
		port->cable =
			baseline_cable(&check->checkup.verdict.history.baseline, node, port->name);
		any |= port->cable.switch_guid != 0;
	}
	if (any && check->request->record)
		fabric_save(check->arena, check->config, node);
}

static bool was_recorded_since(const struct check *check, double moment)
{
	return check->earlier.finished > moment && check->earlier.finished <= clock_now();
}

/* A job may use the verdict of a run that ended while it waited for the lock. */
static bool job_can_copy_verdict(const struct check *check)
{
	const struct history *earlier = &check->earlier;
	/* A healthy verdict counts only if its reading began after this job came. */
	bool is_stale = earlier->read_at > 0 && earlier->read_at <= check->request->started &&
			!findings_fault(&earlier->findings);

	return check->request->for_job && was_recorded_since(check, check->request->started) &&
	       !is_stale;
}

/*
 * Another run may have recorded newer counters while this one probed with no lock. Then the node is
 * read again. Returns false if that fails, and the other run's verdict is the best that there is.
 */
static bool has_newest_reading(struct check *check)
{
	if (!check->probe || !check->holds_lock || !was_recorded_since(check, check->read_at))
		return true;
	check->read_at = clock_now();
	if (check->probe->outcome == PROBE_OK)
		check->probe = probe(check, QUERIES_NONE);
	return check->probe->outcome == PROBE_OK;
}

static struct verdict copy_verdict(const struct history *earlier)
{
	return (struct verdict){ .findings = earlier->findings,
				 .conclusive = findings_fault(&earlier->findings),
				 .is_copied = true,
				 .node = &unread,
				 .history = *earlier };
}

static void note_baseline_problem(struct checkup *checkup, const char *before, const char *now)
{
	if (now && !text_is(now, before))
		checkup->baseline_problem = now;
}

/* After BaselineDir has failed, only a health check or a changed baseline tries it again. */
static int record(struct store *store, const struct config *config, const struct baseline *before,
		  bool tries_again, struct checkup *checkup)
{
	struct history *history = &checkup->verdict.history;
	const char *problem = history->baseline_problem;
	bool changed = !text_is(baseline_format(store->arena, before),
				baseline_format(store->arena, &history->baseline));

	history->baseline_unsaved |= changed;
	history->findings = checkup->verdict.findings;
	if ((changed || tries_again) && !config->unusable)
		state_save_baseline(store->arena, config, history);
	note_baseline_problem(checkup, problem, history->baseline_problem);
	return state_save_history(store, history);
}

/*
 * If the history cannot be saved, the node is judged without it: a stale one could drain it for
 * ever.
 */
static void record_or_disregard(struct check *check)
{
	struct verdict *verdict = &check->checkup.verdict;

	verdict->history.finished = clock_now();
	if (check->checkup.was_read && !check->request->for_job)
		stuck_forget(check->arena, check->config);
	verdict->history.read_at = check->checkup.was_read ? check->read_at : 0;
	if (check->holds_lock && record(&check->store, check->config, &check->earlier.baseline,
					!check->request->for_job, &check->checkup) == 0)
		return;
	check->earlier = (struct history){ 0 };
	judge(check);
	verdict->history.finished = clock_now();
	verdict->is_unsaved = true;
}

static void reach_verdict(struct check *check, bool busy)
{
	const char *problem = check->earlier.baseline_problem;

	if (job_can_copy_verdict(check) || !has_newest_reading(check)) {
		check->checkup.verdict = copy_verdict(&check->earlier);
		return;
	}
	if (busy) {
		check->probe = no_probe(check, "another check was under way all the time");
		judge(check);
		check->checkup.verdict.is_copied = check->checkup.lock_was_busy = true;
		return;
	}
	state_name_baseline(check->config, check->request->has_slurm_name, &check->earlier);
	if (!check->config->unusable && !(problem && check->request->for_job))
		state_load_baseline(check->arena, check->config, &check->earlier);
	note_baseline_problem(&check->checkup, problem, check->earlier.baseline_problem);
	probe_and_judge(check);
	if (check->request->asks_fabric)
		save_cables_of_down_ports(check);
	if (check->request->record)
		record_or_disregard(check);
}

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request)
{
	struct check check = { .root = root,
			       .arena = root->arena,
			       .config = config,
			       .request = request,
			       .deadline = request->started + config_probe_seconds(config),
			       .store = state_store(root->arena, config) };

	if (request->forget)
		fabric_forget(root->arena, config);
	check.read_at = clock_now();
	if (request->asks_fabric && !config->unusable)
		check.probe = probe_with_fabric(&check);

	struct node_facts now = read_facts(root);
	int lock = request->record ? store_lock(&check.store, "probe.lock", check.deadline) : -1;
	bool busy = request->record && lock < 0 && errno == ETIMEDOUT;

	if (busy)
		check.store.problem = NULL;
	if (lock >= 0 || busy || !request->record)
		check.earlier = state_load_history(&check.store, &now);
	check.checkup.earlier_findings = check.earlier.findings;
	check.checkup.is_first = !check.earlier.last_run.time && !check.earlier.ports.count;
	check.holds_lock = lock >= 0;
	reach_verdict(&check, busy);
	if (lock >= 0)
		close(lock);
	/* Steps and job prologs need to know the new link's fabric before the next health check. */
	if (request->asks_fabric && check.link_came_up)
		probe_with_fabric(&check);
	check.checkup.state_problem = check.store.problem;
	return check.checkup;
}

int checkup_amend(struct sysroot *root, const struct config *config,
		  const struct amendment *amendment, double deadline, struct checkup *checkup)
{
	struct store store = state_store(root->arena, config);
	struct verdict *verdict = &checkup->verdict;
	struct node_facts now = read_facts(root);
	int lock = verdict->is_unsaved ? -1 : store_lock(&store, "probe.lock", deadline);

	if (lock < 0 && !verdict->is_unsaved)
		return -1;
	/* Another run may have added to it since. */
	struct history latest = lock >= 0 ? state_load_history(&store, &now) : verdict->history;
	if (latest.last_run.time)
		verdict->history = latest;

	struct baseline before = verdict->history.baseline;
	history_amend(root->arena, &verdict->history, amendment);
	if (checkup->was_read) {
		verdict->history.baseline = baseline_advance(
			root->arena, &verdict->history.baseline, config, verdict->node);
		judge_verdict(root->arena, config, verdict);
		verdict->history.finished = clock_now();
	} else if (verdict->is_copied) {
		verdict->history.finished = 0; /* so that nobody shares the verdict from before */
	}
	if (lock < 0)
		return 0;

	int result = record(&store, config, &before, false, checkup);
	close(lock);
	return result;
}
