/* SPDX-License-Identifier: MIT */
/* Writes a job's record to slurmdbd, in a process of its own, so that no job waits for that. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/read/facts.h"
#include "lib/slurm/accounting.h"
#include "lib/slurm/job_record.h"

enum {
	ROUNDS = 5,
	ROUND_SECONDS = 2, /* in which another node usually ends its write */
	LIFE_SECONDS = 4 * MINUTE,
	COMMENT_MAX = 65535, /* slurmdbd keeps no more */
	GIVE_UP_SECONDS = 7 * DAY
};

/* From 0 to 1. It differs from node to node, and from run to run. */
static double lot_of(const struct run *run)
{
	const struct watched_job *job = &run->job_to_record;
	uint32_t hash = text_hash(text_format(run->arena, "%s %" PRId64 " %" PRId64,
					      run->config.node_name, job->id, job->started));

	return (double)((hash ^ hash >> 16) & UINT16_MAX) / UINT16_MAX;
}

/*
 * Slurm cannot append to a comment, so of two nodes that write at once, one loses. Each therefore
 * reads again after its write. Returns NULL, or the problem.
 */
static const char *write_record(struct run *run, bool *has_written)
{
	const struct watched_job *job = &run->job_to_record;
	struct slurm *slurm = &run->slurm;

	for (int round = 1;; round++) {
		struct job_rows rows;

		slurm->deadline = clock_now() + WRITER_CALL_SECONDS;
		if (slurm_ask_runs(slurm, text_format(run->arena, "%" PRId64, job->id), &rows))
			return slurm_lacks_accounting(slurm) ? NULL : slurm->problem;

		struct amendment change = job_record_amend(run->arena, &rows, job->id,
							   run->config.node_name, &job->incidents);
		if (change.name && !change.comment)
			return NULL;
		if (change.comment && strlen(change.comment) > COMMENT_MAX)
			return "its SystemComment is full";
		if (round == ROUNDS)
			return change.name ? "its SystemComment keeps being overwritten"
					   : "slurmdbd does not know the job";
		if (change.name && slurm_set_system_comment(slurm, change.name, change.comment))
			return slurm->problem;
		*has_written |= change.name != NULL;
		clock_sleep(ROUND_SECONDS * (1 + lot_of(run)));
	}
}

static struct watched_job *find_saved(const struct run *run, const struct state *state)
{
	FOR_EACH (job, &state->jobs)
		if (job->id == run->job_to_record.id &&
		    job->started == run->job_to_record.started && job->incidents.count)
			return job;
	return NULL;
}

/*
 * The job stays in the state until a later writer, of a health check, finds nothing to write. That
 * serves after a failure, and after a slow node has overwritten ours.
 */
static void note_outcome(struct run *run, const char *problem, bool has_written)
{
	struct store store = state_store(run->arena, &run->config);
	struct node_facts now = read_facts(&run->root);
	struct state state = state_load(&store, &now);
	int lock = find_saved(run, &state)
			   ? store_lock(&store, STATE_LOCK, clock_now() + WRITER_CALL_SECONDS)
			   : -1;

	if (lock < 0)
		return;
	state = state_load(&store, &now);

	struct watched_job *job = find_saved(run, &state);
	if (job) {
		bool gives_up = problem && now.time - job->incidents.at[0].at > GIVE_UP_SECONDS;

		job->claimed = 0;
		job->tried = now.time;
		job->problem = problem;
		job->confirmed =
			problem || has_written ? job->confirmed : run->job_to_record.changes;
		state.jobs.recorded_since = gives_up ? now.time : state.jobs.recorded_since;
		if (gives_up || (job->ended && job->confirmed == job->changes))
			jobs_remove(&state.jobs, job);
		state_save(&store, &state);
	}
	close(lock);
}

/* Until the next health check, slurm-ib job would take the missing record for no fault. */
static void publish_failure(struct run *run)
{
	const struct listed_finding finding = { finding_name(FINDING_RECORD_UNWRITTEN), "slurmdbd",
						SEVERITY_WARNING };
	struct slurm_node node;

	run->slurm.deadline = clock_now() + run->config.timeout;
	if (!run->config.publish || slurm_ask_node(&run->slurm, &node))
		return;

	struct comment comment = comment_read(run->arena, node.comment);
	if (comment.kind == COMMENT_NONE) {
		comment = comment_of(run->arena, &run->config, &run->decision.verdict, false);
		comment.date = run->reading.node->facts.time;
	}
	if (comment.kind != COMMENT_OURS || comment_lists(&comment, FINDING_RECORD_UNWRITTEN))
		return;
	PUSH(run->arena, &comment.findings, finding);
	comment.status = comment.status ? comment.status : SEVERITY_WARNING;
	slurm_set_comment(&run->slurm, comment_format(run->arena, &comment));
}

static int record_in_turn(int fd, void *context)
{
	struct run *run = context;
	const struct watched_job *job = &run->job_to_record;
	double nodes = job->node_count > 2 ? job->node_count : 2;
	bool has_written = false;

	(void)fd;
	cgroup_leave_job(run->arena);
	clock_sleep(incident_delay_max((size_t)nodes) * turn_of(1 + (nodes - 1) * lot_of(run)) /
		    turn_of(nodes));

	const char *problem = write_record(run, &has_written);
	if (problem && !job->problem) {
		run_log_now(run->arena, SEVERITY_WARNING,
			    "the record of job %" PRId64 " could not be written: %s", job->id,
			    problem);
		if (!run->is_record_optional)
			publish_failure(run);
	}
	note_outcome(run, problem, has_written);
	return 0;
}

void run_record_job(struct run *run)
{
	const struct watched_job *job = &run->job_to_record;

	if (job->incidents.count && child_detach(run->arena, record_in_turn, run, LIFE_SECONDS))
		run_log(run, SEVERITY_WARNING, "the record of job %" PRId64 " must wait: %s",
			job->id, strerror(errno));
}
