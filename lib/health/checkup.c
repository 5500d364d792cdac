/* SPDX-License-Identifier: MIT */
#include "lib/health/checkup.h"

#include <errno.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/health/judge.h"
#include "lib/probe.h"
#include "lib/store.h"

static const double retry_seconds = 0.2;

struct run {
	struct sysroot *root;
	const struct config *config;
	const struct checkup_request *request;
	double deadline;
	struct store store;
	struct history earlier;
	struct probe *probe;
	struct checkup checkup;
};

const struct finding *checkup_fault(const struct checkup *checkup)
{
	return findings_find(&checkup->findings, SEVERITY_CRITICAL, NULL, NULL);
}

static void judge(struct run *run)
{
	struct arena *arena = run->root->arena;
	struct checkup *checkup = &run->checkup;
	const struct probe *probe = run->probe;
	bool timed_out = probe->outcome == PROBE_TIMED_OUT;

	checkup->node = &probe->node;
	if (probe->outcome == PROBE_OK) {
		checkup->history = history_advance(arena, &run->earlier, run->config, &probe->node);
		checkup->findings = judge_node(arena, run->config, &probe->node, &checkup->history);
	} else {
		checkup->history = history_skip(&run->earlier, &probe->node, timed_out);
		checkup->findings = judge_silence(arena, run->config, &checkup->history, timed_out,
						  probe->problem);
	}
	checkup->conclusive = probe->outcome == PROBE_OK || checkup_fault(checkup);
	if (checkup->conclusive && !checkup_fault(checkup))
		checkup->history.healthy_at = probe->node.facts.time;
}

static struct probe *probe(const struct run *run, unsigned more_scope)
{
	unsigned scope = READ_HEALTH | more_scope | (run->request->record ? READ_KEEP_VPD : 0);
	bool had_time = run->deadline - clock_now() > config_probe_seconds(run->config) / 2;
	struct probe *result = arena_alloc(run->root->arena, 1, sizeof(*result));

	*result = probe_node(run->root, run->config, scope, run->deadline);
	if (result->outcome == PROBE_TIMED_OUT && !had_time) {
		result->outcome = PROBE_FAILED;
		result->problem = "the time went in waiting for another check";
	}
	return result;
}

/* If it tells nothing, the verdict before it stands. */
static void probe_again(struct run *run, unsigned more_scope)
{
	struct probe *again = probe(run, more_scope);

	if (again->outcome == PROBE_OK) {
		run->probe = again;
		judge(run);
	}
}

static bool may_pass(const struct findings *findings)
{
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && finding->may_pass)
			return true;
	return false;
}

static void examine(struct run *run)
{
	const struct checkup_request *request = run->request;
	const struct findings *findings = &run->checkup.findings;
	double grace_ends = request->started + run->config->grace_time;
	unsigned more_scope = 0;

	run->probe = probe(run, 0);
	judge(run);
	/* The card may have been handed to a guest. */
	if (findings_find(findings, SEVERITY_CRITICAL, "port-missing", NULL))
		probe_again(run, more_scope = READ_PCI_BUS);

	bool was_sick = text_is(run->earlier.boot_id, run->checkup.history.boot_id) &&
			findings_worst(&run->earlier.findings) == SEVERITY_CRITICAL;
	if (!request->waits || (was_sick && !request->waits_again))
		return;
	while (may_pass(findings) && clock_now() < grace_ends &&
	       clock_now() + 2 * retry_seconds < run->deadline) {
		clock_sleep(retry_seconds);
		probe_again(run, more_scope);
	}
}

static void load_history(struct run *run)
{
	struct strings lines;

	if (store_read(&run->store, "history", &lines) == 0 &&
	    history_parse(run->root->arena, &lines, &run->earlier))
		run->store.problem =
			text_format(run->root->arena, "%s/history is damaged, and starts anew",
				    run->store.folder);
	run->checkup.earlier_findings = run->earlier.findings;
	if (run->request->forget)
		run->earlier = (struct history){ 0 };
}

static bool share_verdict(struct run *run)
{
	static const struct node unread;
	const struct history *earlier = &run->earlier;

	if (!run->request->may_share || earlier->finished <= run->request->started ||
	    earlier->finished > clock_now())
		return false;
	run->checkup.findings = earlier->findings;
	run->checkup.history = *earlier;
	run->checkup.node = &unread;
	run->checkup.shared = true;
	run->checkup.conclusive = checkup_fault(&run->checkup);
	return true;
}

/* A history that cannot be kept up to date, or forgotten, must not drain the node. */
static void record_or_disregard(struct run *run, bool locked)
{
	struct history *history = &run->checkup.history;

	history->findings = run->checkup.findings;
	history->finished = clock_now();
	if (locked &&
	    store_write(&run->store, "history", history_format(run->root->arena, history)) == 0)
		return;
	run->earlier = (struct history){ 0 };
	judge(run);
}

static void give_up_waiting(struct run *run)
{
	run->probe = arena_alloc(run->root->arena, 1, sizeof(*run->probe));
	run->probe->outcome = PROBE_FAILED;
	run->probe->problem = "another check was under way all the time";
	read_facts(run->root, &run->probe->node);
	judge(run);
	run->checkup.shared = true;
}

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request)
{
	struct run run = { .root = root,
			   .config = config,
			   .request = request,
			   .deadline = request->started + config_probe_seconds(config),
			   .store = { .arena = root->arena, .folder = config->state_dir } };
	int lock = request->record ? store_lock(&run.store, "probe.lock", run.deadline) : -1;
	bool busy = request->record && lock < 0 && errno == ETIMEDOUT;

	if (busy)
		run.store.problem = NULL;
	if (lock >= 0 || busy || !request->record)
		load_history(&run);
	if (share_verdict(&run)) {
		/* It is recorded already. */
	} else if (busy) {
		give_up_waiting(&run);
	} else {
		examine(&run);
		if (request->record)
			record_or_disregard(&run, lock >= 0);
	}
	if (lock >= 0)
		close(lock);
	run.checkup.state_problem = run.store.problem;
	return run.checkup;
}
