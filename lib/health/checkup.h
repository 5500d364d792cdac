/* SPDX-License-Identifier: MIT */
/* One health run: probe the node, judge it against its history, and record what was seen. */
#pragma once

#include "lib/health/history.h"

struct checkup_request {
	double started;	  /* when this process began, in clock_now's terms */
	bool record;	  /* update StateDir, one process at a time */
	bool forget;	  /* start the history anew */
	bool may_share;	  /* a verdict that another process reaches while we wait will do */
	bool waits;	  /* give a link that is coming up its GraceTime */
	bool waits_again; /* even if the last verdict was critical too */
};

enum verdict_source {
	OWN_PROBE,
	ANOTHERS_PROBE, /* the node is then empty */
	GAVE_UP_WAITING,
};

struct checkup {
	struct findings findings;
	bool conclusive; /* the node was read, or the verdict is critical all the same */
	enum verdict_source source;
	const struct node *node;
	struct history history;
	struct findings earlier_findings;
	const char *state_problem; /* why StateDir was of no use, or NULL */
};

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request);

/* The finding to drain for, or NULL. */
const struct finding *checkup_fault(const struct checkup *checkup);
