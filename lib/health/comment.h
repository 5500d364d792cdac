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

enum {
	FAULTY_PORTS_MAX = 32 /* of a node */
};

/* A port or card, with its worst finding. What is not known is NULL or 0. */
struct faulty_port {
	struct listed_finding finding;
	const char *pci, *slot, *switch_name;
	int switch_port;
	int64_t since;
};

struct faulty_ports {
	ARRAY_OF(struct faulty_port);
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
	struct faulty_ports ports; /* the worst first */
	int64_t date;		   /* on which it was written; 0 if it does not say */
	const char *firmware;
	const char *leaves;	/* each pool port's switch, in PCI order: "1a2b3c.-.4d5e6f", "-" if
				   unknown */
	const char *cable;	/* of the first finding's port: "leaf3 port 17" */
	int critical;		/* how many of the findings listed are */
	int more;		/* how many are not listed */
	int64_t recorded_since; /* its epilog has judged each job that has ended since then */
	enum wait waits;
	bool capped;	/* MaxDrained keeps it in service */
	bool reporting; /* so does Action=report */
};

/* Whether the subject is one port or card, as "node" and "Devices" are not. */
bool finding_names_port(enum finding_id id, const char *subject);

/* The caller adds what only the drain rules know: date, waits and capped. */
struct comment comment_of(struct arena *arena, const struct config *config,
			  const struct verdict *verdict, bool is_unsaved);
const char *comment_format(struct arena *arena, const struct comment *comment);
struct comment comment_read(struct arena *arena, const char *text);
bool comment_lists(const struct comment *comment, enum finding_id id);
