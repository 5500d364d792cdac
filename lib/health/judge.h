/* SPDX-License-Identifier: MIT */
/* Whether a node is healthy. What could not be read is unknown, and never a fault. */
#pragma once

#include "lib/health/verdict.h"

/* All of it at once. The history does not hold this reading yet, and may be empty. */
struct verdict judge_reading(struct arena *arena, const struct config *config,
			     const struct reading *reading, const struct history *earlier);

/* Its two halves, for a verdict whose history has been advanced. */
/* Runs the rules, and ends the waivers whose findings have cleared. */
void judge_find(struct arena *arena, const struct config *config, struct verdict *verdict);
/* Sets the findings. The first critical one is the best drain reason. A healthy node learns roles.
 */
void judge_weigh(struct arena *arena, const struct config *config, struct verdict *verdict);

/* How closely Ignore or Critical names the finding: 0 not at all, 1 by its id, 2 by its device. */
int judge_matches(const struct finding_patterns *patterns, const struct node *node,
		  const struct baseline *baseline, const struct finding *finding);
