/* SPDX-License-Identifier: MIT */
/*
 * The one reader of what slurm-ib-probe answers. The probe may be of another release, or may have
 * crashed halfway, so nothing in the text is taken on trust.
 */
#pragma once

#include "lib/model/node_records.h"
#include "lib/model/selftest.h"

/* A release that changes the meaning of a record also changes this. New keys and kinds do not. */
#define PROBE_ANSWER_START "slurm-ib probe 1\n"

/* An answer comes in parts, in this order. The record "done part=NAME" ends each. */
enum probe_part {
	PART_NONE,
	PART_START, /* the first line */
	/* TASK_NODE */
	PART_SYSFS,
	PART_VERBS,
	PART_EVENTS, /* from here on the probe has given up root */
	PART_FABRIC,
	PART_DEVLINK, /* the answer is whole without it */
	/* TASK_WATCH */
	PART_BEFORE,
	PART_AFTER,
	PART_TCP,
	/* The other tasks */
	PART_VALUES,
};

extern const char *const probe_part_names[];

struct probe_answer {
	enum probe_part done; /* the last part that is whole */
	const char *problem;  /* why the answer stops there, if the text tells; else NULL */
	struct node node;
	struct vpds new_vpds; /* those that were not saved yet */
	struct observation seen;
	struct strings values;
	struct trials trials;
};

/* The one field of the records "done", "failed" and "value". */
struct text_record {
	const char *text;
};

extern const struct field done_fields[], text_fields[];

struct probe_answer probe_answer_read(struct arena *arena, const char *text);
