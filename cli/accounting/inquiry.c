/* SPDX-License-Identifier: MIT */
#include "cli/accounting/inquiry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/status/hostlist.h"
#include "lib/base/hosts.h"

enum {
	NODES_MAX = 1 << 18,
	WRITE_SECONDS = 10,	/* for an epilog's check, and then its write */
	EPILOG_SECONDS = MINUTE /* from a job's end to its epilog, KillWait aside */
};

static bool spans_nodes(const struct job_row *row, const struct strings *nodes)
{
	return nodes->count > 1 || strchr(row->name, '+');
}

static int compare_nodes(const void *a, const void *b)
{
	return strcmp(((const struct slurm_node *)a)->name, ((const struct slurm_node *)b)->name);
}

/* A node's comment says since when its epilog has judged jobs. Returns why it did not judge this.
 */
static const char *doubt_of_node(struct arena *arena, const struct coverage *coverage,
				 const struct job_row *row, const char *name)
{
	const struct slurm_node key = { .name = name };
	const struct slurm_node *node =
		coverage->nodes.count ? bsearch(&key, coverage->nodes.at, coverage->nodes.count,
						sizeof(key), compare_nodes)
				      : NULL;
	struct comment comment = comment_read(arena, node ? node->comment : "");
	int64_t epilog_by = row->end + coverage->kill_wait + EPILOG_SECONDS;
	bool would_say = coverage->check_interval &&
			 coverage->now > epilog_by + (int64_t)2 * coverage->check_interval;

	if (comment_lists(&comment, FINDING_RECORD_UNWRITTEN))
		return text_format(arena,
				   "%s has a job's record that it could not write to slurmdbd; see "
				   "slurm-ib check there",
				   name);
	if (comment.kind != COMMENT_OURS && (comment.kind != COMMENT_NONE || would_say))
		return text_format(arena,
				   "%s has no comment of slurm-ib in Slurm, so it may not record "
				   "faults of jobs",
				   name);
	if (comment.recorded_since ? comment.recorded_since > epilog_by : would_say)
		return text_format(arena,
				   "%s was not recording faults of jobs then, or has had a counter "
				   "stuck at its maximum",
				   name);
	if (!comment.recorded_since && !coverage->is_configured)
		return "it cannot be seen from here whether Prolog and Epilog run slurm-ib-prolog";
	return NULL;
}

static bool is_too_early(struct arena *arena, const struct coverage *coverage,
			 const struct job_row *row, size_t node_count)
{
	bool ended_by_itself = text_is(row->state, "COMPLETED") || text_is(row->state, "FAILED");

	return strings_have(&coverage->completing, text_format(arena, "%" PRId64, row->id)) ||
	       coverage->now < row->end + incident_delay_max(node_count) + WRITE_SECONDS +
				       (ended_by_itself ? 0 : coverage->kill_wait);
}

static const char *doubt_of_run(struct arena *arena, const struct coverage *coverage,
				const struct run_answer *run, const struct strings *nodes)
{
	const struct job_row *row = &run->row;

	if (!row->start || !nodes->count)
		return row->end || run->runs > 1 ? NULL : "it has not started yet";
	if (!row->end)
		return "it still runs, and its record is written when it ends";
	if (coverage->problem)
		return coverage->problem;
	/* The row of a job that is seconds old may lack nodes too. */
	if (is_too_early(arena, coverage, row, nodes->count))
		return "it has only just ended, and its nodes may not have written its record yet; "
		       "ask again in a minute";
	if (text_is(row->state, "NODE_FAIL"))
		return "a node failed, and such a node may leave no record";
	if (!spans_nodes(row, nodes))
		return "it ran on one node, so it needed no link to another, and none was watched";
	if (run->incidents.has_unreadable)
		return "a part of its record is damaged, or needs a later release of slurm-ib";
	FOR_EACH (incident, &run->incidents)
		if (incident->severity == SEVERITY_INFO)
			return text_format(arena, "%s could not check its network during the job",
					   incident->node);
	FOR_EACH (name, nodes) {
		const char *doubt = doubt_of_node(arena, coverage, row, *name);

		if (doubt)
			return doubt;
	}
	return coverage->drains_problem;
}

/* A one-node job seldom needs the fabric, so for it a drain is only a warning. */
static void join_drains(struct arena *arena, struct run_answer *run,
			const struct drain_rows *drains, bool is_multinode)
{
	const struct job_row *row = &run->row;

	FOR_EACH (drain, drains) {
		struct run_drain joined = { drain, row->end && drain->start >= row->end,
					    is_multinode ? SEVERITY_CRITICAL : SEVERITY_WARNING };

		if (!row->start || !*row->nodes || drain->start < row->start ||
		    (row->end && drain->start > row->end + LATER_SECONDS) ||
		    !hosts_match(row->nodes, drain->node))
			continue;
		if (joined.is_later && !text_is(row->state, "NODE_FAIL"))
			joined.severity = SEVERITY_INFO;
		PUSH(arena, &run->drains, joined);
	}
}

static bool is_capped(struct arena *arena, const struct run_answer *run)
{
	FOR_EACH (incident, &run->incidents) {
		struct strings nodes = { 0 };

		FOR_EACH (other, &run->incidents)
			if (text_is(other->id, incident->id) && !strings_have(&nodes, other->node))
				PUSH(arena, &nodes, other->node);
		if (nodes.count >= NODES_RECORDED)
			return true;
	}
	return false;
}

static void blame(struct arena *arena, struct inquiry *inquiry, enum severity severity,
		  const char *node)
{
	inquiry->worst = severity > inquiry->worst ? severity : inquiry->worst;
	if (severity > SEVERITY_INFO && node)
		PUSH(arena, &inquiry->bad_nodes, node);
}

static void sum_up(struct arena *arena, struct inquiry *inquiry, const struct run_answer *run)
{
	/* The node that saw a step's TCP is not at fault. */
	FOR_EACH (incident, &run->incidents)
		blame(arena, inquiry, incident->severity,
		      finding_named(incident->id) == FINDING_TRAFFIC_ON_ETHERNET ? NULL
										 : incident->node);
	FOR_EACH (drain, &run->drains)
		blame(arena, inquiry, drain->severity, drain->row->node);
	inquiry->is_capped |= run->is_capped;
	inquiry->doubt = inquiry->doubt ? inquiry->doubt : run->doubt;
	PUSH(arena, inquiry, *run);
}

static void add_job(struct arena *arena, struct inquiry *inquiry, const struct job_rows *runs,
		    const struct drain_rows *drains, const struct coverage *coverage)
{
	struct incidents incidents = job_rows_incidents(arena, runs);

	FOR_EACH (row, runs) {
		struct run_answer run = { *row, (size_t)(row - runs->at) + 1, runs->count,
					  .incidents.has_unreadable = incidents.has_unreadable };
		struct strings nodes = { 0 };

		FOR_EACH (incident, &incidents)
			if (job_rows_at(runs, incident->run) == row)
				PUSH(arena, &run.incidents, *incident);
		if (coverage && *row->nodes)
			hosts_expand(arena, row->nodes, NODES_MAX, &nodes);
		join_drains(arena, &run, drains, spans_nodes(row, &nodes));
		run.is_capped = is_capped(arena, &run);
		run.doubt = coverage ? doubt_of_run(arena, coverage, &run, &nodes) : NULL;
		sum_up(arena, inquiry, &run);
	}
}

/* The rows of one id keep their order. */
static int compare_rows(const void *a, const void *b)
{
	const struct job_row *first = *(const struct job_row *const *)a;
	const struct job_row *second = *(const struct job_row *const *)b;

	if (first->id != second->id)
		return first->id < second->id ? -1 : 1;
	return first < second ? -1 : 1;
}

static int compare_answers(const void *a, const void *b)
{
	const struct run_answer *first = a, *second = b;
	int order = text_compare_naturally(first->row.name, second->row.name);

	return order ? order : COMPARE(first->number, second->number);
}

struct inquiry inquiry_of(struct arena *arena, const struct job_rows *rows,
			  const struct drain_rows *drains, struct coverage *coverage)
{
	struct {
		ARRAY_OF(const struct job_row *);
	} sorted = { 0 };
	struct inquiry inquiry = { 0 };

	if (coverage)
		SORT(&coverage->nodes, compare_nodes);
	FOR_EACH (row, rows)
		PUSH(arena, &sorted, row);
	SORT(&sorted, compare_rows);
	for (size_t i = 0; i < sorted.count;) {
		struct job_rows alike = { 0 };
		int64_t id = sorted.at[i]->id;

		for (; i < sorted.count && sorted.at[i]->id == id; i++)
			PUSH(arena, &alike, *sorted.at[i]);

		struct job_rows runs = job_rows_of(arena, &alike, id);
		add_job(arena, &inquiry, &runs, drains, coverage);
	}
	SORT(&inquiry, compare_answers);
	hostlist_sort(&inquiry.bad_nodes);
	return inquiry;
}
