/* SPDX-License-Identifier: MIT */
/* The verdict, and what to do about it in Slurm: one pure pass. */
#pragma once

#include "lib/health/situation.h"

enum question {
	NO_QUESTION,
	ASK_NODE,
	ASK_START, /* of the controller */
	ASK_CLUSTER,
	ASK_PORTS, /* by a self-test */
};

enum drain_action {
	LEAVE,
	DRAIN,
	REWORD, /* the same reason, with other words on a repeat */
	UNDRAIN,
};

struct decision {
	/* With a question, the rest is only a draft: the caller asks, and decides again. */
	enum question question;
	struct verdict verdict;
	struct standing standing; /* to save before acting, so that a kill loses nothing */

	enum drain_action action;
	const char *reason;  /* to write */
	const char *note;    /* to log, or NULL */
	const char *comment; /* to write after the action, or NULL */
	bool was_resumed;
	bool stops_jobs;	/* that FailJobs covers */
	bool is_held_by_others; /* unhealthy, and out of service for another's reason */
	bool links_are_training;

	/* What the standing becomes once the action is taken, and the comment is written. */
	enum wait waits;
	const char *undated_comment;
};

struct decision drain_decide(struct arena *arena, const struct situation *situation,
			     const struct history *history, const struct standing *standing);
/* Call this once Slurm has taken the action. */
void drain_note_action(struct arena *arena, const struct situation *situation,
		       const struct decision *decision, struct history *history,
		       struct standing *standing);
