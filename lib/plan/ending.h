/* SPDX-License-Identifier: MIT */
/* What a step's owner is told at its end, of what was seen on this node. */
#pragma once

#include "lib/model/meter.h"
#include "lib/plan/plan.h"

struct ending {
	struct ports ports; /* those that its tasks here may have used */
	bool failed;	    /* a task here did, or was ended by a signal */
};

struct findings plan_ending(struct arena *arena, const struct step *step,
			    const struct ending *ending, const struct observation *seen);
