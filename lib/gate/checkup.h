/* SPDX-License-Identifier: MIT */
/* One health run: probe the node, judge it against its history, and record what was seen. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/health/verdict.h"

struct checkup_request {
	double started;	  /* when this process began, in clock_now's terms */
	bool record;	  /* update StateDir, one process at a time */
	bool forget;	  /* start the history anew */
	bool may_share;	  /* a verdict that another process reaches while we wait will do */
	bool waits;	  /* give a link that is coming up its GraceTime */
	bool waits_again; /* even if the last verdict was critical too */
};

struct checkup {
	struct verdict verdict;
	bool gave_up; /* waiting for another check */
	struct findings earlier_findings;
};

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request);
