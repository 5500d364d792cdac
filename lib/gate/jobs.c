/* SPDX-License-Identifier: MIT */
/* What a check does for the jobs on its node: whose it starts or ends, whom to tell, what to write.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/gate/run.h"
#include "lib/state/step_note.h"

enum {
	WRITER_SECONDS = 5 * MINUTE, /* by then it has ended, or was killed */
	BOOT_SECONDS = 15 * MINUTE   /* a state that began later has replaced a lost one */
};

void run_warn_of_jobs(struct run *run, const struct watched_jobs *jobs)
{
	struct findings *warnings = &run->config.warnings;

	FOR_EACH (job, jobs)
		if (job->problem &&
		    !findings_find(warnings, SEVERITY_INFO, FINDING_RECORD_UNWRITTEN, NULL))
			finding_add(run->arena, warnings, SEVERITY_WARNING,
				    FINDING_RECORD_UNWRITTEN, "slurmdbd",
				    "the record of job %" PRId64
				    " could not be written (%s); each health check tries again, so "
				    "see that sacct works on this node",
				    job->id, job->problem);
}

/* The date outlasts a reboot in the node's comment, unless a job or its record was lost. */
int64_t run_recorded_since(const struct run *run, const struct state *state, bool is_writable)
{
	if (!is_writable)
		return 0;

	const struct history *history = &state->history;
	int64_t own = state->jobs.recorded_since;
	double first_uptime = history->epoch && history->first_run
				      ? (double)(history->first_run - history->epoch)
				      : run->reading.node->facts.uptime;

	if (run->view.has_node != YES || state->jobs.has_inherited || first_uptime > BOOT_SECONDS)
		return own;

	struct comment comment = comment_read(run->arena, run->view.node.comment);
	if (comment_lists(&comment, FINDING_RECORD_UNWRITTEN) || !comment.recorded_since)
		return own;
	return own && own < comment.recorded_since ? own : comment.recorded_since;
}

static void end_job(struct run *run, struct watched_jobs *jobs, struct watched_job *job)
{
	/* A cluster with no slurmdbd has only this. */
	FOR_EACH (incident, &job->incidents)
		run_log(run, incident->severity, "job=%" PRId64 " id=%s %s: %s", job->id,
			incident->id, incident->port ? incident->port : "node", incident->detail);
	if (job->changes == job->confirmed) {
		jobs_remove(jobs, job);
		return;
	}
	job->ended = job->claimed = run->reading.node->facts.time;
	run->job_to_record = *job;
	/* A site with no Epilog of ours has asked for no records, and may not reach slurmdbd. */
	run->is_record_optional = run->role == PROLOG && !jobs->recorded_since;
	if (run->is_record_optional)
		jobs_remove(jobs, job);
}

static void doubt_unless_read(struct run *run, struct watched_job *job, const char *moment)
{
	if (!run->reading.was_read)
		job_add_doubt(run->arena, job, &run->decision.verdict,
			      text_format(run->arena, "the node could not be read when the job %s",
					  moment));
}

static void follow_prolog(struct run *run, struct watched_jobs *jobs)
{
	bool is_stopped = run->can_stop_job && run->decision.stops_jobs;
	struct watched_job *job = jobs_start(run->arena, jobs, &run->config, &run->decision.verdict,
					     run->job, is_stopped);

	doubt_unless_read(run, job, "began");
	run->job = *job;
	if (is_stopped)
		end_job(run, jobs, job);
}

/* Its prolog did not run here or could not save it, or a full list has dropped it. */
static struct watched_job *add_unwatched_job(struct run *run, struct watched_jobs *jobs)
{
	if (!run->job.id || run->job.node_count < 2)
		return NULL;
	FOR_EACH (ended, jobs)
		if (ended->id == run->job.id)
			return NULL;

	struct watched_job *job = jobs_add(run->arena, jobs, &run->decision.verdict, run->job);
	job_add_doubt(run->arena, job, &run->decision.verdict,
		      "the node did not watch the job from its start");
	return job;
}

static void follow_epilog(struct run *run, struct watched_jobs *jobs)
{
	struct watched_job *job = jobs_find_running(jobs, run->job.id);
	struct incident note;

	job = job ? job : add_unwatched_job(run, jobs);
	if (!job)
		return;
	if (step_note_read(run->arena, &run->config, job->id, &note) == 0 &&
	    note.at >= job->started)
		job_add(run->arena, job, note);
	doubt_unless_read(run, job, "ended");
	end_job(run, jobs, job);
	if (jobs_are_unwatchable(&run->decision.verdict)) {
		jobs->recorded_since = 0;
		jobs->has_inherited = true;
	} else if (!jobs->recorded_since) {
		jobs->recorded_since = run->reading.node->facts.time;
	}
}

static void choose_jobs_to_tell(struct run *run, struct watched_jobs *jobs)
{
	FOR_EACH (job, jobs) {
		if (job->ended || job->was_told || !job_lost_link(job))
			continue;
		job->was_told = true;
		PUSH(run->arena, &run->jobs_to_tell, *job);
	}
}

/*
 * A running job's record is written at once, since the node may die or its epilog be skipped. But
 * where no Epilog of ours has run, the site has not asked for records.
 */
static bool is_due(const struct watched_jobs *jobs, const struct watched_job *job, int64_t now)
{
	if (job->changes == job->confirmed || !(job->ended || jobs->recorded_since))
		return false;
	if (job->claimed)
		return llabs(now - job->claimed) > WRITER_SECONDS;
	return job->problem || llabs(now - job->tried) > WRITER_CALL_SECONDS;
}

/* One for each health check, and each in turn, so that one which always fails holds up no other. */
static void choose_job_to_record(struct run *run, struct watched_jobs *jobs)
{
	int64_t now = run->reading.node->facts.time;
	struct watched_job *next = NULL;

	FOR_EACH (job, jobs)
		if (is_due(jobs, job, now) && (!next || job->tried < next->tried))
			next = job;
	if (!next)
		return;
	next->claimed = now;
	run->job_to_record = *next;
}

void run_follow_jobs(struct run *run, struct state *state)
{
	struct watched_jobs *jobs = &state->jobs;

	jobs->recorded_since = run->situation.recorded_since;
	jobs->has_inherited |= run->view.has_node == YES;
	jobs_observe(run->arena, jobs, &run->config, &state->history, &run->decision.verdict);
	if (run->role == PROLOG && run->job.id)
		follow_prolog(run, jobs);
	if (run->role == EPILOG)
		follow_epilog(run, jobs);
	/* Each check would do it again if this one cannot be saved. */
	if (run->role == HEALTH_CHECK && run->situation.can_save) {
		choose_jobs_to_tell(run, jobs);
		choose_job_to_record(run, jobs);
	}
}
