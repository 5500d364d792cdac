/* SPDX-License-Identifier: MIT */
/* What the self-test has shown of each port, and when a health check repeats it. */
#pragma once

#include "lib/health/verdict.h"

/* The compute ports that work, as far as anything but traffic can tell. */
struct ports reach_ports(struct arena *arena, const struct config *config,
			 const struct verdict *verdict);
/* Whether a health check could test this node now, and whether it should. */
bool reach_can_test(struct arena *arena, const struct config *config,
		    const struct verdict *verdict);
bool reach_is_due(const struct config *config, const struct verdict *verdict);

/* Adds the reading's test, if it has one, to the verdict's history. Call it before the rules run.
 */
void reach_apply(struct arena *arena, const struct config *config, struct verdict *verdict);
