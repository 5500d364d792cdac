/* SPDX-License-Identifier: MIT */
/* Whether a node is healthy. What could not be read is unknown, and never a fault. */
#pragma once

#include "lib/health/reason.h"

/* The history already holds this reading. The first critical finding is the best drain reason. */
struct findings judge_node(struct arena *arena, const struct config *config,
			   const struct node *node, const struct history *history);
/* The same for a history that does not hold it yet, and may be empty. */
struct findings judge_reading(struct arena *arena, const struct config *config,
			      const struct node *node, const struct history *earlier);
/* The verdict when the hardware did not answer, or the probe failed for another reason. */
struct findings judge_probe_failure(struct arena *arena, const struct config *config,
				    const struct history *history, bool timed_out,
				    const char *problem);

/* Fills in a verdict whose node and history are set, and drops the waivers that have cleared. */
void judge_verdict(struct arena *arena, const struct config *config, struct verdict *verdict);
