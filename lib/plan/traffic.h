/* SPDX-License-Identifier: MIT */
/* The bytes that a node moved between two readings of its counters, by network. */
#pragma once

#include "lib/model/meter.h"

/* One short line. Adds traffic-on-ethernet if a step across nodes moved its bulk that way. */
const char *traffic_report(struct arena *arena, const struct meters *before,
			   const struct meters *after, bool spans_nodes, struct findings *findings);
