/* SPDX-License-Identifier: MIT */
/*
 * Our line in a node's Slurm Comment: "slurm-ib: STATUS ID SUBJECT, ID SUBJECT [TAG]".
 * Whoever reads one cannot trust it. docs/formats.md describes it.
 */
#pragma once

#include "lib/health/reason.h"

/* What a node that we hold is waiting for. */
enum wait {
	WAITS_FOR_NOTHING,
	WAITS_FOR_REPAIR,
	WAITS_FOR_TIME, /* for its findings to lapse, and UndrainAfter to pass */
	WAITS_FOR_ADMINISTRATOR,
};

/* "" for the first. */
extern const char *const wait_names[];

/* Its id is text, since a later release may know more. */
struct listed_finding {
	const char *id, *subject;
	enum severity severity;
};

struct comment {
	enum {
		COMMENT_NONE,
		COMMENT_FOREIGN,
		COMMENT_UNREADABLE, /* ours, but of a later version */
		COMMENT_OURS,
	} kind;
	enum severity status;
	struct {
		ARRAY_OF(struct listed_finding);
	} findings; /* the worst few, the worst first */
	struct tag tag;

	/* In the tag too. */
	struct shortfall shortfall;
	int64_t date; /* on which it was written; 0 if it does not say */
	const char *firmware;
	const char *leaves; /* each pool port's switch, in PCI order: "1a2b3c.-.4d5e6f", "-" if
			       unknown */
	const char *cable;  /* of the first finding's port: "leaf3 port 17" */
	int critical;	    /* how many of the findings listed are */
	int more;	    /* how many are not listed */
	enum wait waits;
	bool capped;	/* MaxDrained keeps it in service */
	bool reporting; /* so does Action=report */
};

/* The caller adds what only the drain rules know: date, waits and capped. */
struct comment comment_of(struct arena *arena, const struct config *config,
			  const struct verdict *verdict, bool is_unsaved);
const char *comment_format(struct arena *arena, const struct comment *comment);
struct comment comment_read(struct arena *arena, const char *text);
