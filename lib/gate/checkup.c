/* SPDX-License-Identifier: MIT */
#include "lib/gate/checkup.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/store.h"
#include "lib/gate/state_files.h"
#include "lib/health/judge.h"
#include "lib/read/probe.h"

static const double retry_seconds = 0.2;

struct exam {
	struct sysroot *root;
	const struct config *config;
	const struct checkup_request *request;
	double deadline;
	struct store store;
	struct history earlier;
	struct probe *probe;
	struct checkup checkup;
};

static void judge(struct exam *exam)
{
	struct arena *arena = exam->root->arena;
	struct verdict *verdict = &exam->checkup.verdict;
	const struct probe *probe = exam->probe;
	bool timed_out = probe->outcome == PROBE_TIMED_OUT;

	verdict->node = &probe->node;
	if (probe->outcome == PROBE_OK) {
		verdict->history =
			history_advance(arena, &exam->earlier, exam->config, &probe->node);
		verdict->findings =
			judge_node(arena, exam->config, &probe->node, &verdict->history);
	} else {
		verdict->history = history_skip(&exam->earlier, &probe->node, timed_out);
		verdict->findings = judge_probe_failure(arena, exam->config, &verdict->history,
							timed_out, probe->problem);
	}
	verdict->conclusive = probe->outcome == PROBE_OK || findings_fault(&verdict->findings);
	if (verdict->conclusive && !findings_fault(&verdict->findings))
		verdict->history.healthy_at = probe->node.facts.time;
}

static struct probe *probe(const struct exam *exam, unsigned more_scope)
{
	struct read_request request = { exam->config, READ_HEALTH | more_scope,
					.saves_vpd = exam->request->record };
	bool had_time = exam->deadline - clock_now() > config_probe_seconds(exam->config) / 2;
	struct probe *result = arena_alloc(exam->root->arena, 1, sizeof(*result));

	*result = probe_node(exam->root, &request, exam->deadline);
	if (result->outcome == PROBE_TIMED_OUT && !had_time) {
		result->outcome = PROBE_FAILED;
		result->problem = "the time went in waiting for another check";
	}
	return result;
}

/* If it tells nothing, the verdict before it stands. */
static void probe_again(struct exam *exam, unsigned more_scope)
{
	struct probe *again = probe(exam, more_scope);

	if (again->outcome == PROBE_OK) {
		exam->probe = again;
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

	exam->probe = probe(exam, 0);
	judge(exam);
	/* The card may have been handed to a guest. */
	if (findings_find(findings, SEVERITY_CRITICAL, FINDING_PORT_MISSING, NULL))
		probe_again(exam, more_scope = READ_PCI_BUS);
	/* libibverbs leaves a device out, with no word, if memory is short for a moment. */
	else if (findings_find(findings, SEVERITY_CRITICAL, FINDING_VERBS_UNUSABLE, NULL))
		probe_again(exam, 0);

	bool was_unhealthy =
		text_is(exam->earlier.boot_id, exam->checkup.verdict.history.boot_id) &&
		findings_worst(&exam->earlier.findings) == SEVERITY_CRITICAL;
	if (!request->waits || (was_unhealthy && !request->waits_again))
		return;
	while (may_pass(findings) && clock_now() < grace_ends &&
	       clock_now() + 2 * retry_seconds < exam->deadline) {
		clock_sleep(retry_seconds);
		probe_again(exam, more_scope);
	}
}

static void load_history(struct exam *exam)
{
	struct strings lines;

	if (store_read(&exam->store, "history", &lines) == 0 &&
	    history_parse(exam->root->arena, &lines, &exam->earlier))
		exam->store.problem =
			text_format(exam->root->arena, "%s/history is damaged, and starts anew",
				    exam->store.directory);
	exam->checkup.earlier_findings = exam->earlier.findings;
	if (exam->request->forget)
		exam->earlier = (struct history){ 0 };
}

static bool share_verdict(struct exam *exam)
{
	static const struct node unread;
	const struct history *earlier = &exam->earlier;

	if (!exam->request->may_share || earlier->finished <= exam->request->started ||
	    earlier->finished > clock_now())
		return false;
	exam->checkup.verdict.findings = earlier->findings;
	exam->checkup.verdict.history = *earlier;
	exam->checkup.verdict.node = &unread;
	exam->checkup.verdict.borrowed = true;
	exam->checkup.verdict.conclusive = findings_fault(&earlier->findings);
	return true;
}

/* A history that cannot be kept up to date, or forgotten, must not drain the node. */
static void record_or_disregard(struct exam *exam, bool locked)
{
	struct history *history = &exam->checkup.verdict.history;

	history->findings = exam->checkup.verdict.findings;
	history->finished = clock_now();
	if (locked &&
	    store_write(&exam->store, "history", history_format(exam->root->arena, history)) == 0)
		return;
	exam->earlier = (struct history){ 0 };
	judge(exam);
}

static void give_up_waiting(struct exam *exam)
{
	exam->probe = arena_alloc(exam->root->arena, 1, sizeof(*exam->probe));
	exam->probe->outcome = PROBE_FAILED;
	exam->probe->problem = "another check was under way all the time";
	exam->probe->node.facts = read_facts(exam->root);
	judge(exam);
	exam->checkup.verdict.borrowed = exam->checkup.gave_up = true;
}

static void reach_verdict(struct exam *exam, bool locked, bool busy)
{
	if (share_verdict(exam))
		return;
	if (busy) {
		give_up_waiting(exam);
		return;
	}
	examine(exam);
	if (exam->request->record)
		record_or_disregard(exam, locked);
}

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request)
{
	struct exam exam = { .root = root,
			     .config = config,
			     .request = request,
			     .deadline = request->started + config_probe_seconds(config),
			     .store = { .arena = root->arena, .directory = config->state_dir } };
	int lock = request->record ? store_lock(&exam.store, "probe.lock", exam.deadline) : -1;
	bool busy = request->record && lock < 0 && errno == ETIMEDOUT;

	if (busy)
		exam.store.problem = NULL;
	if (lock >= 0 || busy || !request->record)
		load_history(&exam);
	reach_verdict(&exam, lock >= 0, busy);
	if (lock >= 0)
		close(lock);
	exam.checkup.verdict.state_problem = exam.store.problem;
	return exam.checkup;
}
