/* SPDX-License-Identifier: MIT */
/* What a node was drained for, as its reason tells, and whether that is over. */
#pragma once

#include "lib/health/checkup.h"

struct cause {
	const char *id, *subject, *message;
};

/* What to add to a reason about this fault, so that it names every other port that was lost. */
const char *cause_other_ports(struct arena *arena, const struct checkup *checkup,
			      const struct finding *fault);

/*
 * The subject or other port that is not back yet, or NULL. No finding is not enough: after a
 * reboot, a dead port looks like one that never had a cable.
 */
const char *cause_awaits(struct arena *arena, const struct config *config,
			 const struct checkup *checkup, const struct cause *cause);
