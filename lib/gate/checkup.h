/* SPDX-License-Identifier: MIT */
/* One health run: probe the node, judge it against its history, and record what was seen. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/health/verdict.h"

struct checkup_request {
	double started;	  /* when this process began, in clock_now's terms */
	bool record;	  /* update StateDir, one process at a time */
	bool forget;	  /* take the node as it is for intended */
	bool for_job;	  /* a verdict that another process reaches while we wait will do */
	bool periodic;	  /* it is a health check, on which the next prologs may lean */
	bool may_lean;	  /* on a recent health check, if the links are as they were then */
	bool waits;	  /* give a link that is coming up its GraceTime */
	bool waits_again; /* even if the last verdict was critical too */
};

struct checkup {
	struct verdict verdict;
	bool was_read; /* by this process */
	bool gave_up;  /* waiting for another check */
	bool is_first; /* of this boot */
	struct findings earlier_findings;
	const char *state_problem;    /* why StateDir was of no use, or NULL */
	const char *baseline_problem; /* the same for BaselineDir, if it is news */
};

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request);

/* Changes the history, and judges the same reading again. Returns -1 if it stayed locked. */
int checkup_amend(struct sysroot *root, const struct config *config,
		  const struct amendment *amendment, double deadline, struct checkup *checkup);
