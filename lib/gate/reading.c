/* SPDX-License-Identifier: MIT */
/* Gets a run its reading of the node: from the probe, or from a run that was ahead at the lock. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/gate/run.h"
#include "lib/health/reach.h"
#include "lib/model/config_keys.h"
#include "lib/read/facts.h"
#include "lib/state/vpd_file.h"

enum {
	ANSWER_MAX = 64 << 20
};

/* Of the run's time, kept back for the controller. */
static const double acting_seconds = 1.5;
static const double least_probe_seconds = 0.3;

int run_lock(struct run *run, struct store *store)
{
	double wait = run->lock_was_busy ? 0 : config_probe_seconds(&run->config) / 2;
	int lock = run->records
			   ? store_lock(store, STATE_LOCK, MIN(clock_now() + wait, run->deadline))
			   : -1;

	run->lock_was_busy |= run->records && lock < 0 && errno == ETIMEDOUT;
	return lock;
}

static const struct node *kept(struct arena *arena, const struct node *node)
{
	struct node *copy = arena_alloc(arena, 1, sizeof(*copy));

	*copy = *node;
	return copy;
}

void run_probe(struct run *run, enum fabric_queries queries)
{
	struct probe_request request = { .config = &run->config,
					 .profile = PROFILE_HEALTH,
					 .queries = queries,
					 .is_roce = run->is_roce,
					 .for_job = run->role == PROLOG || run->role == EPILOG,
					 .forgets = run->forgets,
					 .forgets_cables = run->forgets && !run->reading.node,
					 .keeps_state = run->records };
	double began = clock_now(), full = config_probe_seconds(&run->config);
	double left = request.for_job ? run->started + full - began
				      : run->deadline - acting_seconds - began;
	double seconds = run->role == COMMAND ? full : MAX(MIN(full, left), least_probe_seconds);
	struct probe probe = { PROBE_FAILED, .node.facts = read_facts(&run->root) };

	if (!run->config.unusable)
		probe = probe_run(&run->root, &request, began + seconds);
	if (run->records)
		vpd_file_add(run->arena, &run->config, probe.node.facts.boot_id, &probe.new_vpds);
	run->reading = (struct reading){ kept(run->arena, &probe.node),
					 probe.outcome == PROBE_OK,
					 probe.outcome == PROBE_TIMED_OUT,
					 probe.problem,
					 began,
					 .ended = clock_now() };
	run->answer = probe.is_whole ? probe.answer : NULL;
	if (run->reading.timed_out && request.for_job && seconds < full / 3) {
		run->reading.timed_out = false;
		run->reading.problem = "Timeout ran out while it waited for another check";
	}
}

void run_selftest(struct run *run, bool measures)
{
	struct ports ports = reach_ports(run->arena, &run->config, &run->decision.verdict);
	struct trials *trials = arena_alloc(run->arena, 1, sizeof(*trials));
	struct node tested = { 0 };
	/* A site that has raised Timeout has slow nodes. */
	double slowness = MAX(1, run->config.timeout / config_defaults().timeout);
	double deadline = measures ? clock_now() + MEASURE_SECONDS * slowness
				   : MIN(clock_now() + REACH_SECONDS * slowness,
					 run->deadline - 2 * acting_seconds);

	run->trials = trials;
	run->selftest_problem = !sysroot_is_live(&run->root) ? "a sysroot has no real port"
				: !run->config.selftest	     ? "ib.conf has SelfTest=no"
							     : NULL;
	if (run->selftest_problem || !ports.count || deadline <= clock_now())
		return;
	FOR_EACH (port, &ports)
		PUSH(run->arena, &tested.ports, **port);

	struct probe probe =
		probe_run(&run->root,
			  &(struct probe_request){ TASK_SELFTEST, &run->config, .node = &tested,
						   .measures = measures },
			  deadline);
	*trials = probe.trials;
	run->selftest_problem = probe.problem;
}

bool run_take_reading(struct run *run, int lock, double after)
{
	char first[32] = "";
	const char *end = first;
	struct contents file;
	double began = 0;

	if (pread(lock, first, sizeof(first) - 1, 0) <= 0 || number_scan_decimal(&end, &began) ||
	    began < after || began > clock_now() ||
	    file_read_rest(run->arena, lock, ANSWER_MAX, &file) ||
	    file.length <= (size_t)(end - first))
		return false;

	struct probe_answer answer = probe_answer_read(run->arena, file.bytes + (end - first) + 1);
	if (answer.done < PART_FABRIC)
		return false;
	run->reading = (struct reading){ kept(run->arena, &answer.node), true, .began = began };
	run->answer = NULL;
	return true;
}

/* Half an answer does not end as a whole one does, so a failure needs no report. */
void run_leave_reading(struct run *run, int lock)
{
	const char *text =
		run->answer ? text_format(run->arena, "%f %s", run->reading.began, run->answer)
			    : NULL;

	if (text && ftruncate(lock, 0) == 0)
		(void)!pwrite(lock, text, strlen(text), 0);
	run->answer = NULL;
}
