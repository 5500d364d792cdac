/* SPDX-License-Identifier: MIT */
/* The warnings that a step gets at its end, from what the watcher saw on this node. */
#pragma once

#include "lib/model/meter.h"
#include "lib/plan/plan.h"

struct ending {
	struct ports ports; /* those that its tasks here may have used */
	bool failed;	    /* a task here did, or was ended by a signal */
};

struct findings plan_ending(struct arena *arena, const struct step *step,
			    const struct ending *ending, const struct observation *seen);
