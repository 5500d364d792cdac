/* SPDX-License-Identifier: MIT */
/* The bytes that a node moved between two readings of its counters, by network. */
#pragma once

#include "lib/model/meter.h"

/* NO_COUNT if the counters do not tell. */
uint64_t traffic_over_rdma(struct arena *arena, const struct meters *before,
			   const struct meters *after);

/*
 * One short line. Adds traffic-on-ethernet, with the remedy, if the node moved its bulk that way.
 * The remedy is NULL for a step on one node, which gets no finding.
 */
const char *traffic_report(struct arena *arena, const struct meters *before,
			   const struct meters *after, const char *remedy,
			   struct findings *findings);

/* A second line: each port's share, errors, retries and waiting. NULL if there is no port. */
const char *traffic_rails(struct arena *arena, const struct meters *before,
			  const struct meters *after);
