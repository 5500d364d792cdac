/* SPDX-License-Identifier: MIT */
/*
 * Tells a job's owner that a node has failed it. Many nodes may do so at once, so each waits its
 * turn, and sends nothing if it then finds our AdminComment on the job.
 */
#include "lib/base/clock.h"
#include "lib/base/hosts.h"
#include "lib/gate/run.h"
#include "lib/slurm/jobs.h"

/* Ample for another node to read the job and write its comment. */
static const double turn_seconds = 0.25;

struct job {
	const char *id, *nodes;
	uint64_t node_count;
};

/*
 * Nodes wait for turns of a quarter second. Each has twice the nodes of the one before, so few go
 * first.
 */
static void await_turn(const struct run *run, const struct job *job, double since)
{
	uint64_t place =
		1 + text_hash(text_format(run->arena, "%s %s", job->id, run->config.node_name)) %
			    job->node_count;
	double latest = run->slurm.deadline - 3 * turn_seconds, scaled = (double)place,
	       until = since;

	for (; place > 1; place /= 2) {
		scaled /= 2;
		until += turn_seconds;
	}
	until += turn_seconds * (scaled - 1);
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

static void tell_once(struct run *run, const struct job *job, const char *text, double since)
{
	struct slurm_job shown;

	await_turn(run, job, since);
	if (slurm_ask_job(&run->slurm, job->id, &shown))
		return;
	if (shown.admin_comment && (text_after(shown.admin_comment, REASON_PREFIX) ||
				    (job->node_count > 1 && !was_drained_first(run, job))))
		return;
	if (!shown.admin_comment && slurm_set_admin_comment(&run->slurm, &shown, text))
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
	*job = (struct job){ words.at[0], words.at[2], 0 };
	if (number_parse(words.at[1], &job->node_count) || !job->node_count)
		job->node_count = 1;
	return 0;
}

void notify_stopped_job(struct run *run, const char *line)
{
	struct job job;

	if (read_job(run->arena, line, &job) == 0)
		tell_once(run, &job,
			  text_format(run->arena,
				      REASON_PREFIX
				      "the job was stopped before it met the unhealthy node %s: %s",
				      run->config.node_name, fault_in_brief(run)),
			  clock_now());
}

void notify_running_jobs(struct run *run, const char *but_job)
{
	const char *text =
		text_format(run->arena,
			    REASON_PREFIX
			    "node %s of this job was drained, and its network may fail the job: %s",
			    run->config.node_name, fault_in_brief(run));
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
		if (job.node_count > 1)
			tell_once(run, &job, text, since);
		else
			send_notice(run, &job, text);
	}
}
