/* SPDX-License-Identifier: MIT */
/*
 * What happened to one node's network while a job ran. A job's record is a list of these in its
 * SystemComment, among other people's text. docs/formats.md describes it.
 */
#pragma once

#include "lib/base/record.h"
#include "lib/model/finding.h"

#define INCIDENT_START "[slurm-ib v"

enum {
	NODES_RECORDED = 4 /* for one finding of one run; further nodes write nothing */
};

/* Its times are seconds since the epoch. */
struct incident {
	const char *id;		/* a finding's; text, since a later release may know more */
	enum severity severity; /* info means that the node could not be judged */
	const char *node, *port, *cable, *detail;
	int64_t after, at; /* the checks before and after it */
	int64_t run;	   /* when that run of the job began on the node */
};

struct incidents {
	ARRAY_OF(struct incident);
	bool has_unreadable; /* one is damaged, or of a later version */
};

extern const struct field incident_fields[];

/* Escapes a record's fields further, so that sacctmgr changes nothing in them. */
const char *incident_escape(struct arena *arena, const char *fields);
const char *incident_format(struct arena *arena, const struct incident *incident);
/* Adds those in the comment that the list does not have yet. The comment is not trusted. */
void incidents_read(struct arena *arena, const char *comment, struct incidents *incidents);
bool incident_equals(const struct incident *a, const struct incident *b);

/* The longest that a node waits before it writes, so that a large job's nodes take turns. */
static inline int incident_delay_max(size_t node_count)
{
	return node_count < 120 ? (int)(node_count + 1) / 2 : 60;
}
