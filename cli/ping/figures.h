/* SPDX-License-Identifier: MIT */
/* Medians and extremes of what was measured. */
#pragma once

#include "cli/ping/pass.h"

/* Not 2: a sound port on the far socket may give a task half of what a near one does. */
enum {
	PORT_SLOWER_BY = 3
};

struct values {
	ARRAY_OF(float);
};

struct spread {
	size_t count;
	double least, median, most;
};

/* By enum outcome, and then NULL. */
extern const char *const outcome_names[];

/* Three digits or more, and never an exponent. */
const char *figure_text(struct arena *arena, double value);

/* Sorts them. Of two in the middle, the median is the greater. */
struct spread spread_of(struct values *values);
/* Over the pairs that answered: those between nodes, or else all. */
struct spread spread_of_pairs(struct arena *arena, const struct pairs *pairs, bool of_latency);

/* By node: its bandwidth with its best partner, or 0. */
float *best_of_nodes(struct arena *arena, const struct pass *pass);
