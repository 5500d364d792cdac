/* SPDX-License-Identifier: MIT */
/*
 * Tells a job's owner that a node has failed it. Many nodes may do so at once, so each waits its
 * turn, and sends nothing if it then finds our AdminComment on the job.
 */
#include "lib/base/clock.h"
#include "lib/base/hosts.h"
#include "lib/gate/run.h"
#include "lib/slurm/jobs.h"

#define AFTER_RESTART " (after restart "

enum {
	/* For a flap, if neither an AdminComment nor a drain shows that another node has told. */
	UNMARKED_NOTICES = 8
};

/* Ample for another node to read the job and write its comment. */
static const double turn_seconds = 0.25;

struct job {
	const char *id, *nodes;
	uint64_t node_count;
	const char *restarts; /* or NULL */
};

double turn_of(double place)
{
	int turn = 0;

	while (place >= 2) {
		place /= 2;
		turn++;
	}
	return turn + place - 1;
}

/* From 1 to the job's count of nodes. */
static uint64_t place_in(const struct run *run, const struct job *job)
{
	return 1 + text_hash(text_format(run->arena, "%s %s", job->id, run->config.node_name)) %
			   job->node_count;
}

static void await_turn(const struct run *run, const struct job *job, double since)
{
	double latest = run->slurm.deadline - 3 * turn_seconds;
	double until = since + turn_seconds * turn_of((double)place_in(run, job));

	until = until < latest ? until : latest;
	if (until > clock_now())
		clock_sleep(until - clock_now());
}

/* If the site's own AdminComment leaves no room for ours, only the first drained node notifies. */
static bool was_drained_first(struct run *run, const struct job *job)
{
	const struct slurm_node *first = NULL;
	struct slurm_nodes cluster;

	slurm_ask_cluster(&run->slurm, &cluster);
	FOR_EACH (node, &cluster)
		if (node->drained && reason_read(run->arena, node->reason).id &&
		    !hosts_problem(job->nodes) && hosts_match(job->nodes, node->name) &&
		    (!first || node->reason_time < first->reason_time))
			first = node;
	return !first || text_is(first->name, run->config.node_name);
}

static void send_notice(struct run *run, const struct job *job, const char *text)
{
	if (slurm_notify(&run->slurm, job->id, text))
		run_log(run, SEVERITY_INFO, "job %s was not notified: %s", job->id,
			run->slurm.problem);
}

/* A requeued job inherits its AdminComment, so ours says which run it is about. */
static int restarts_in(const char *comment)
{
	const char *at = strstr(comment, AFTER_RESTART);
	uint64_t restarts;

	at = at ? at + strlen(AFTER_RESTART) : "";
	return number_scan(&at, 10, &restarts) || restarts > UINT16_MAX ? 0 : (int)restarts;
}

static void tell_once(struct run *run, const struct job *job, const char *text, double since)
{
	struct slurm_job shown;

	await_turn(run, job, since);
	if (slurm_ask_job(&run->slurm, job->id, &shown))
		return;
	/* A job that is being stopped may have been requeued by now, so its prolog knows better. */
	if (job->restarts)
		number_parse_int(job->restarts, UINT16_MAX, &shown.restarts);

	bool is_sites = shown.admin_comment && !text_after(shown.admin_comment, REASON_PREFIX);
	if (is_sites && !run->decision.stops_jobs && place_in(run, job) > UNMARKED_NOTICES)
		return;
	if (is_sites ? job->node_count > 1 && !was_drained_first(run, job)
		     : shown.admin_comment && restarts_in(shown.admin_comment) >= shown.restarts)
		return;
	if (shown.restarts)
		text = text_format(run->arena, "%s" AFTER_RESTART "%d)", text, shown.restarts);
	if (!is_sites && slurm_set_admin_comment(&run->slurm, &shown, text))
		run_log(run, SEVERITY_INFO, "job %s got no AdminComment: %s", job->id,
			run->slurm.problem);
	send_notice(run, job, text);
}

/* The remedy is the administrator's, and so is left out. */
static const char *fault_in_brief(const struct run *run)
{
	const char *line =
		finding_line(run->arena, findings_fault(&run->decision.verdict.findings));

	return text_slice(run->arena, line, strcspn(line, ";"));
}

/* From a line "ID COUNT NODES". */
static int read_job(struct arena *arena, const char *line, struct job *job)
{
	struct strings words = text_split(arena, line, ' ');
	uint64_t id;

	if (words.count != 3 || number_parse(words.at[0], &id))
		return -1;
	*job = (struct job){ words.at[0], .nodes = words.at[2] };
	if (number_parse(words.at[1], &job->node_count) || !job->node_count)
		job->node_count = 1;
	return 0;
}

void notify_stopped_job(struct run *run, const char *line, const char *restarts)
{
	struct job job;

	if (read_job(run->arena, line, &job))
		return;
	job.restarts = restarts;
	tell_once(run, &job,
		  text_format(run->arena,
			      REASON_PREFIX
			      "the job was stopped before it met the unhealthy node %s: %s",
			      run->config.node_name, fault_in_brief(run)),
		  clock_now());
}

/* NULL if the job has nothing to hear. */
static const char *news_for(const struct run *run, const char *id)
{
	if (run->has_drained)
		return text_format(
			run->arena,
			REASON_PREFIX
			"node %s of this job was drained, and its network may fail the job: %s",
			run->config.node_name, fault_in_brief(run));
	FOR_EACH (job, &run->jobs_to_tell) {
		const struct incident *lost = job_lost_link(job);

		if (text_is(id, text_format(run->arena, "%lld", (long long)job->id)))
			return text_format(run->arena,
					   REASON_PREFIX "node %s of this job lost a link, which "
							 "may fail or hang the job: %s: %s",
					   run->config.node_name, lost->port, lost->detail);
	}
	return NULL;
}

void notify_running_jobs(struct run *run, const char *but_job)
{
	const char *output = slurm_list_jobs(&run->slurm);
	struct strings lines = text_split(run->arena, output ? output : "", '\n');
	double since = clock_now();
	struct job job;

	if (!output)
		run_log(run, SEVERITY_INFO, "the running jobs were not notified: %s",
			run->slurm.problem);
	FOR_EACH (line, &lines) {
		if (read_job(run->arena, *line, &job) || text_is(job.id, but_job) ||
		    run->slurm.timed_out)
			continue;

		const char *text = news_for(run, job.id);
		if (text && job.node_count > 1)
			tell_once(run, &job, text, since);
		else if (text)
			send_notice(run, &job, text);
	}
}
