/* SPDX-License-Identifier: MIT */
/* A node's shape: how many ports it has at each rate, as "8x400+2x200". */
#pragma once

#include "lib/model/node.h"

/* A rate in Gb/s for each port, or 0 if that is not known. */
struct shape {
	ARRAY_OF(double);
};

/* Of the links that are active now. */
struct shape shape_of(struct arena *arena, const struct node *node);
/* "0" if there is no port. */
const char *shape_format(struct arena *arena, const struct shape *shape);
/* Text that is no shape, or NULL, gives no port. */
struct shape shape_parse(struct arena *arena, const char *text);

/* Whether each wanted port is matched by one that is not known to be slower. */
bool shape_covers(const struct shape *have, const struct shape *wanted);
double shape_total(const struct shape *shape);
size_t shape_count(const struct shape *shape, double rate);
/* Takes one port out of the shape for each that "less" has at the same rate. */
struct shape shape_minus(struct arena *arena, const struct shape *shape, const struct shape *less);
