/* SPDX-License-Identifier: MIT */
/* Medians and extremes of what was measured. */
#pragma once

#include "cli/ping/pass.h"

struct values {
	ARRAY_OF(float);
};

struct spread {
	size_t count;
	double least, median, most;
};

/* Sorts them. Of two in the middle, the median is the greater. */
struct spread spread_of(struct values *values);
/* Over the pairs that answered: those between nodes, or else all. */
struct spread spread_of_pairs(struct arena *arena, const struct pairs *pairs, bool of_latency);

/* By node: its bandwidth with its best partner, or 0. */
float *best_of_nodes(struct arena *arena, const struct pass *pass);
