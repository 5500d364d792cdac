/* SPDX-License-Identifier: MIT */
#include "lib/slurm/accounting_rows.h"

#include <stdlib.h>

#include "lib/base/hosts.h"
#include "lib/health/reason.h"

enum {
	NAME,
	RAW_ID,
	USER,
	STATE,
	START,
	END,
	NODES,
	COMMENT,
	FIELD_TOTAL
};

/* 0 for "Unknown", "None" and whatever else is no time. */
static int64_t time_at(const char *text)
{
	uint64_t time;

	return number_scan(&text, 10, &time) || time > UINT32_MAX ? 0 : (int64_t)time;
}

static void add_job_row(struct job_reader *reader)
{
	struct arena *arena = reader->arena;
	struct strings fields = text_split(arena, reader->row.at, *SACCT_NEXT);
	struct strings comment = { .at = fields.at + COMMENT, .count = fields.count - FIELD_TOTAL };
	const char *nodes = fields.at[NODES];
	struct job_row row = {
		fields.at[NAME],
		time_at(fields.at[RAW_ID]),
		fields.at[USER],
		text_slice(arena, fields.at[STATE], strcspn(fields.at[STATE], " ")),
		time_at(fields.at[START]),
		time_at(fields.at[END]),
		strchr(nodes, ' ') || hosts_problem(nodes) ? "" : nodes,
		text_join(arena, &comment, SACCT_NEXT),
	};

	/* The name may become an argument of sacctmgr. */
	if (row.id && time_at(row.name) && !row.name[strspn(row.name, "0123456789_+[]-,%:.")])
		PUSH(arena, &reader->rows, row);
}

void job_reader_take(void *context, const char *line)
{
	struct job_reader *reader = context;
	struct text *row = &reader->row;

	/* A warning may stand between two rows. */
	if (!row->length && !strchr(line, *SACCT_NEXT))
		return;
	text_add_item(reader->arena, row, "\n", line);
	for (const char *at = line; (at = strchr(at, *SACCT_NEXT)); at++)
		reader->fields++;
	if (reader->fields == COMMENT)
		return;
	if (reader->fields > COMMENT &&
	    (!reader->wants_only_records || strstr(row->at, INCIDENT_START)))
		add_job_row(reader);
	row->length = reader->fields = 0;
}

/* One that has not started is the newest. */
static int compare_starts(const void *a, const void *b)
{
	uint64_t first = (uint64_t)((const struct job_row *)a)->start - 1;
	uint64_t second = (uint64_t)((const struct job_row *)b)->start - 1;

	return COMPARE(first, second);
}

struct job_rows job_rows_of(struct arena *arena, const struct job_rows *rows, int64_t id)
{
	struct job_rows runs = { 0 };

	FOR_EACH (row, rows) {
		if (row->id != id)
			continue;
		/* sacct prints them in the order of their submission. */
		if (runs.count && !text_is(runs.at[0].user, row->user))
			runs.count = 0;
		PUSH(arena, &runs, *row);
	}
	SORT(&runs, compare_starts);
	return runs;
}

struct incidents job_rows_incidents(struct arena *arena, const struct job_rows *runs)
{
	struct incidents incidents = { 0 };

	FOR_EACH (run, runs)
		incidents_read(arena, run->comment, &incidents);
	return incidents;
}

static int64_t distance(const struct job_row *run, int64_t time)
{
	if (!run->start)
		return INT64_MAX;
	return time < run->start	     ? run->start - time
	       : run->end && time > run->end ? time - run->end
					     : 0;
}

const struct job_row *job_rows_at(const struct job_rows *runs, int64_t time)
{
	const struct job_row *nearest = NULL;

	FOR_EACH (run, runs)
		if (!nearest || distance(run, time) <= distance(nearest, time))
			nearest = run;
	return nearest;
}

_Static_assert(FINDING_RECORD_UNWRITTEN <= 32, "a bit for each finding that may drain a node");

/* sacctmgr ends each field with '|', which the reason may hold too. */
static void read_event(struct drain_reader *reader, struct arena *scratch, const char *line)
{
	struct arena *arena = reader->arena;
	char *rest = text_copy(scratch, line);
	const char *node = strsep(&rest, "|"), *start = strsep(&rest, "|"),
		   *end = strsep(&rest, "|");
	struct reason reason = reason_read_accounted(scratch, rest ? rest : "");

	if (!reason.id || !time_at(start) || !hosts_is_name(node))
		return;

	struct drain_row row = { text_copy(arena, node),
				 text_copy(arena, reason.subject),
				 text_copy(arena, reason_cable(scratch, &reason)),
				 time_at(start),
				 time_at(end),
				 reason.id,
				 UINT32_C(1) << reason.id };
	row.end = row.end && row.end < row.start ? row.start : row.end;
	PUSH(arena, &reader->rows, row);
}

void drain_reader_take(void *context, const char *line)
{
	struct drain_reader *reader = context;
	struct arena scratch = { .unwind = reader->arena->unwind };

	read_event(reader, &scratch, line);
	arena_free(&scratch);
}

static int compare_drains(const void *a, const void *b)
{
	const struct drain_row *first = a, *second = b;
	int order = strcmp(first->node, second->node);

	return order ? order : COMPARE(first->start, second->start);
}

void drain_rows_join(struct drain_rows *rows)
{
	struct drain_row *last = NULL;

	SORT(rows, compare_drains);
	FOR_EACH (row, rows) {
		if (last && last->end >= row->start && text_is(last->node, row->node) &&
		    text_is(last->subject, row->subject)) {
			last->end = row->end;
			last->findings |= row->findings;
			continue;
		}
		last = last ? last + 1 : rows->at;
		*last = *row;
	}
	rows->count = last ? (size_t)(last + 1 - rows->at) : 0;
}
