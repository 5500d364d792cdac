/* SPDX-License-Identifier: MIT */
#include "lib/gate/checkup.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/gate/memory.h"
#include "lib/gate/state_files.h"
#include "lib/health/judge.h"
#include "lib/read/fabric.h"
#include "lib/read/probe.h"
#include "lib/read/stuck.h"

static const double retry_seconds = 0.2;
static const struct node unread;

enum {
	FULL_SCOPE = READ_HEALTH | READ_SIGNALS | READ_GPUS
};

struct exam {
	struct sysroot *root;
	struct arena *arena;
	const struct config *config;
	const struct checkup_request *request;
	double deadline;
	struct store store;
	struct history earlier;
	struct probe *probe;
	double read_at; /* when the probe began */
	struct checkup checkup;
};

static void judge(struct exam *exam)
{
	struct verdict *verdict = &exam->checkup.verdict;
	const struct probe *probe = exam->probe;
	bool timed_out = probe->outcome == PROBE_TIMED_OUT;

	verdict->node = &probe->node;
	exam->checkup.was_read = probe->outcome == PROBE_OK;
	if (exam->checkup.was_read) {
		verdict->history =
			history_advance(exam->arena, &exam->earlier, exam->config, &probe->node);
		judge_verdict(exam->arena, exam->config, verdict);
		return;
	}
	verdict->history = history_skip(exam->arena, &exam->earlier, &probe->node, timed_out);
	verdict->findings = judge_probe_failure(exam->arena, exam->config, &verdict->history,
						timed_out, probe->problem);
	verdict->conclusive = findings_fault(&verdict->findings);
}

static struct probe *no_probe(const struct exam *exam, const char *why)
{
	struct probe *result = arena_alloc(exam->arena, 1, sizeof(*result));

	*result = (struct probe){ PROBE_FAILED, why, { .facts = read_facts(exam->root) } };
	return result;
}

static struct read_request reading(const struct exam *exam, unsigned scope)
{
	return (struct read_request){ exam->config,
				      scope | (exam->request->for_job ? 0 : READ_FABRIC),
				      .keeps_state = exam->request->record,
				      .for_job = exam->request->for_job };
}

static struct probe *probe(const struct exam *exam, struct read_request request)
{
	bool had_time = exam->deadline - clock_now() > config_probe_seconds(exam->config) / 2;
	struct probe *result = arena_alloc(exam->arena, 1, sizeof(*result));

	*result = probe_node(exam->root, &request, exam->deadline);
	if (result->outcome == PROBE_TIMED_OUT && !had_time)
		return no_probe(exam, "the time went in waiting for another check");
	return result;
}

/* If it tells nothing, the verdict before it stands. */
static void probe_again(struct exam *exam, unsigned more_scope)
{
	double now = clock_now();
	struct probe *again = probe(exam, reading(exam, FULL_SCOPE | more_scope));

	if (again->outcome == PROBE_OK) {
		exam->probe = again;
		exam->read_at = now;
		judge(exam);
	}
}

static bool may_pass(const struct findings *findings)
{
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && finding->may_pass)
			return true;
	return false;
}

static void examine(struct exam *exam)
{
	const struct checkup_request *request = exam->request;
	const struct findings *findings = &exam->checkup.verdict.findings;
	double grace_ends = request->started + exam->config->grace_time;
	unsigned more_scope = 0;

	if (request->forget)
		fabric_forget(exam->arena, exam->config);
	exam->read_at = clock_now();
	if (!exam->probe)
		exam->probe = exam->config->unusable ? no_probe(exam, NULL)
						     : probe(exam, reading(exam, FULL_SCOPE));
	if (request->forget && exam->probe->outcome == PROBE_OK)
		exam->earlier = history_forgotten(exam->arena, &exam->earlier, exam->config,
						  &exam->probe->node);
	judge(exam);
	/* The card may have been handed to a guest. */
	if (findings_find(findings, SEVERITY_CRITICAL, FINDING_PORT_MISSING, NULL))
		probe_again(exam, more_scope = READ_PCI_BUS);
	/* libibverbs leaves a device out, with no word, if memory is short for a moment. */
	else if (findings_find(findings, SEVERITY_CRITICAL, FINDING_VERBS_UNUSABLE, NULL))
		probe_again(exam, 0);

	if (!request->waits || (findings_fault(&exam->earlier.findings) && !request->waits_again))
		return;
	while (may_pass(findings) && clock_now() < grace_ends &&
	       clock_now() + 2 * retry_seconds < exam->deadline) {
		clock_sleep(retry_seconds);
		probe_again(exam, more_scope);
	}
}

/* It comes last, and has only the time that is left of the probe's. */
static void ask_fabric(struct exam *exam)
{
	struct read_request request = reading(exam, FULL_SCOPE);
	struct node *node = &exam->probe->node;

	if (!exam->checkup.was_read || !(request.scope & READ_FABRIC))
		return;
	/* Saved with the rest, a cable that was out at boot is known to every command. */
	FOR_EACH (port, &node->ports)
		if (exam->config->fabric && !port_is_active(port))
			port->cable = baseline_cable(&exam->checkup.verdict.history.baseline, node,
						     port->name);
	fabric_ask(exam->root, &request, node, exam->deadline);
	judge(exam);
}

static bool share_verdict(struct exam *exam)
{
	const struct history *earlier = &exam->earlier;
	/* A link may have failed since it was found healthy, before this job came. */
	bool is_stale = earlier->read_at > 0 && earlier->read_at <= exam->request->started &&
			!findings_fault(&earlier->findings);

	if (!exam->request->for_job || earlier->finished <= exam->request->started ||
	    earlier->finished > clock_now() || is_stale)
		return false;
	exam->checkup.verdict = (struct verdict){ .findings = earlier->findings,
						  .conclusive = findings_fault(&earlier->findings),
						  .borrowed = true,
						  .node = &unread,
						  .history = *earlier };
	return true;
}

static void note_baseline_problem(struct checkup *checkup, const char *before, const char *now)
{
	if (now && !text_is(now, before))
		checkup->baseline_problem = now;
}

/* Only a health check, or a change, tries a BaselineDir again that has failed. */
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
		memory_save_baseline(store->arena, config, history);
	note_baseline_problem(checkup, problem, history->baseline_problem);
	return memory_save_history(store, history);
}

/* A history that cannot be kept up to date, or forgotten, must not drain the node. */
static void record_or_disregard(struct exam *exam, bool locked)
{
	struct verdict *verdict = &exam->checkup.verdict;

	verdict->history.finished = clock_now();
	if (exam->checkup.was_read && !exam->request->for_job)
		stuck_forget(exam->arena, exam->config);
	verdict->history.read_at = exam->checkup.was_read ? exam->read_at : 0;
	/* A run that read nothing replaces the findings on which a prolog would lean. */
	if (exam->request->periodic || !exam->checkup.was_read)
		verdict->history.health_check_at =
			exam->checkup.was_read ? verdict->node->facts.time : 0;
	if (locked && record(&exam->store, exam->config, &exam->earlier.baseline,
			     !exam->request->for_job, &exam->checkup) == 0)
		return;
	exam->earlier = (struct history){ 0 };
	judge(exam);
	verdict->history.finished = clock_now();
	verdict->forgetful = true;
}

static void reach_verdict(struct exam *exam, bool locked, bool busy)
{
	const char *problem = exam->earlier.baseline_problem;

	if (share_verdict(exam))
		return;
	if (busy) {
		exam->probe = no_probe(exam, "another check was under way all the time");
		judge(exam);
		exam->checkup.verdict.borrowed = exam->checkup.gave_up = true;
		return;
	}
	memory_name_baseline(exam->config, exam->request->for_job || exam->request->periodic,
			     &exam->earlier);
	if (!exam->config->unusable && !(problem && exam->request->for_job))
		memory_load_baseline(exam->arena, exam->config, &exam->earlier);
	note_baseline_problem(&exam->checkup, problem, exam->earlier.baseline_problem);
	examine(exam);
	ask_fabric(exam);
	if (exam->request->record)
		record_or_disregard(exam, locked);
}

static bool is_news(const struct findings *findings, const struct findings *earlier)
{
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL ||
		    !findings_find(earlier, finding->severity, finding->id, finding->subject))
			return true;
	return false;
}

/*
 * Whether a recent health check found the node healthy, and its links are as they were then. That
 * takes no lock, reads no counter and records nothing. Anything else is left to a full check.
 */
static bool confirms_health(struct exam *exam, const struct node_facts *now)
{
	struct store store = config_state_store(exam->arena, exam->config);
	struct history history = memory_load_history(&store, now);
	int64_t age = now->time - history.health_check_at - clock_step(history.last_run, now);

	if (exam->config->unusable || !history.health_check_at || age > RECENT_SECONDS ||
	    history.timeouts || findings_fault(&history.findings))
		return false;

	struct read_request request = reading(exam, READ_HEALTH | READ_ONLY_FAULTS);
	FOR_EACH (port, &history.ports)
		PUSH(exam->arena, &request.known_ports, port->name);

	struct probe *links = probe(exam, request);
	if (links->outcome == PROBE_TIMED_OUT)
		exam->probe = links;
	if (links->outcome != PROBE_OK)
		return false;

	struct findings findings = judge_reading(exam->arena, exam->config, &links->node, &history);
	return !is_news(&findings, &history.findings);
}

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request)
{
	struct exam exam = { .root = root,
			     .arena = root->arena,
			     .config = config,
			     .request = request,
			     .deadline = request->started + config_probe_seconds(config),
			     .store = config_state_store(root->arena, config) };
	struct node_facts now = read_facts(root);

	if (request->may_lean && confirms_health(&exam, &now))
		return (struct checkup){ .verdict = { .borrowed = true, .node = &unread } };

	int lock = request->record ? store_lock(&exam.store, "probe.lock", exam.deadline) : -1;
	bool busy = request->record && lock < 0 && errno == ETIMEDOUT;

	if (busy)
		exam.store.problem = NULL;
	if (lock >= 0 || busy || !request->record)
		exam.earlier = memory_load_history(&exam.store, &now);
	exam.checkup.earlier_findings = exam.earlier.findings;
	exam.checkup.is_first = !exam.earlier.last_run.time && !exam.earlier.ports.count;
	reach_verdict(&exam, lock >= 0, busy);
	if (lock >= 0)
		close(lock);
	exam.checkup.state_problem = exam.store.problem;
	return exam.checkup;
}

int checkup_amend(struct sysroot *root, const struct config *config,
		  const struct amendment *amendment, double deadline, struct checkup *checkup)
{
	struct store store = config_state_store(root->arena, config);
	struct verdict *verdict = &checkup->verdict;
	struct node_facts now = read_facts(root);
	int lock = verdict->forgetful ? -1 : store_lock(&store, "probe.lock", deadline);

	if (lock < 0 && !verdict->forgetful)
		return -1;
	/* Another run may have added to it since. */
	struct history latest = lock >= 0 ? memory_load_history(&store, &now) : verdict->history;
	if (latest.last_run.time)
		verdict->history = latest;

	struct baseline before = verdict->history.baseline;
	history_amend(root->arena, &verdict->history, amendment);
	if (checkup->was_read) {
		verdict->history.baseline = baseline_advance(
			root->arena, &verdict->history.baseline, config, verdict->node);
		judge_verdict(root->arena, config, verdict);
		verdict->history.finished = clock_now();
	} else if (verdict->borrowed) {
		verdict->history.finished = 0; /* so that nobody shares the verdict from before */
	}
	if (lock < 0)
		return 0;

	int result = record(&store, config, &before, false, checkup);
	close(lock);
	return result;
}
