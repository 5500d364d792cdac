/* SPDX-License-Identifier: MIT */
/* One check: probe the node, judge it against its history, and record what was seen. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/health/verdict.h"

struct checkup_request {
	double started;	      /* when this process began, in clock_now's terms */
	bool record;	      /* update StateDir */
	bool forget;	      /* take the node as it is for what is intended */
	bool for_job;	      /* accept a concurrent run's verdict */
	bool asks_fabric;     /* the caller must hold no lock */
	bool has_slurm_name;  /* the config's node name is Slurm's, and not just the host's */
	bool waits_for_links; /* give a link that is coming up its GraceTime */
	bool repeats_wait;    /* even if the last verdict was critical too */
};

struct checkup {
	struct verdict verdict;
	bool was_read;	    /* by this process */
	bool lock_was_busy; /* until the deadline, so there is no verdict */
	bool is_first;	    /* of this boot */
	struct findings earlier_findings;
	const char *state_problem;    /* why StateDir could not be used, or NULL */
	const char *baseline_problem; /* the same for BaselineDir, if it is new */
};

struct checkup checkup_run(struct sysroot *root, const struct config *config,
			   const struct checkup_request *request);

/* Changes the history, and judges the same reading again. Returns -1 if it stayed locked. */
int checkup_amend(struct sysroot *root, const struct config *config,
		  const struct amendment *amendment, double deadline, struct checkup *checkup);
