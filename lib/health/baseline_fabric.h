/* SPDX-License-Identifier: MIT */
/* Which fabric each port of the baseline is on, and whether its cable has moved. */
#pragma once

#include "lib/health/baseline.h"

void baseline_follow_fabrics(struct arena *arena, struct baseline *baseline,
			     const struct node *node, int64_t now);
/* As the port last saw it. */
struct fabric_id fabric_of_port(const struct port *port);
/* A manager that is not known matches any. */
bool fabric_is_same(struct fabric_id a, struct fabric_id b);
