/* SPDX-License-Identifier: MIT */
/* Parses what sacct and sacctmgr print, line by line. None of it is trusted. */
#pragma once

#include "lib/model/incident.h"

#define SACCT_NEXT "\x1f" /* ends each field */
#define SACCT_FIELDS "JobID,JobIDRaw,User,State,Start,End,NodeList,SystemComment"
#define EVENT_FIELDS "NodeName,Start,End,Reason"

/* One run of a job. Its times are seconds since the epoch, or 0 if they have not come yet. */
struct job_row {
	const char *name; /* "12", "12_3" or "12+1" */
	int64_t id;	  /* as a prolog knows it */
	const char *user, *state;
	int64_t start, end;
	const char *nodes; /* a valid host list; "" if it has none */
	const char *comment;
};

struct job_rows {
	ARRAY_OF(struct job_row);
};

struct job_reader {
	struct arena *arena;
	bool wants_only_records;
	struct job_rows rows;
	struct text row; /* so far; a comment may have several lines */
	size_t fields;
};

void job_reader_take(void *context, const char *line);

/*
 * The rows of one job, the oldest first. Slurm uses an id again in time, so another user's earlier
 * job is left out.
 */
struct job_rows job_rows_of(struct arena *arena, const struct job_rows *rows, int64_t id);
/* A record that is written late lands on a later run's row, so this reads them all. */
struct incidents job_rows_incidents(struct arena *arena, const struct job_rows *runs);
/* The run that is nearest to that time; a node's clock may differ from the controller's. */
const struct job_row *job_rows_at(const struct job_rows *runs, int64_t time);

/* A time for which one of our reasons kept a node out of service. */
struct drain_row {
	const char *node, *subject, *cable; /* the cable may be NULL */
	int64_t start, end;		    /* the end is 0 while it lasts */
	enum finding_id id;		    /* the first */
	uint32_t findings;		    /* a bit for each id */
};

struct drain_rows {
	ARRAY_OF(struct drain_row);
};

struct drain_reader {
	struct arena *arena;
	struct drain_rows rows;
};

void drain_reader_take(void *context, const char *line);
/* Sorts by node and time, and joins the rows of one drain, which a reboot or a new reason splits.
 */
void drain_rows_join(struct drain_rows *rows);
