/* SPDX-License-Identifier: MIT */
/* What one check has found. */
#pragma once

#include "lib/health/history.h"

struct verdict {
	const struct reading *reading;
	struct history history;	  /* with that reading in it */
	struct findings found;	  /* by the rules alone */
	struct findings findings; /* the same, weighed by roles, waivers and ib.conf */
};

/* The node was read, or the verdict is critical all the same. */
static inline bool verdict_is_conclusive(const struct verdict *verdict)
{
	return verdict->reading->was_read || findings_fault(&verdict->findings);
}

/* A steady time of its history as the clock shows it now. 0 stays 0. */
static inline int64_t verdict_wall_time(const struct verdict *verdict, int64_t time)
{
	return time ? time + verdict->reading->node->facts.time - verdict->history.now : 0;
}
