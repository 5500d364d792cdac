/* SPDX-License-Identifier: MIT */
/* A verdict in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include "lib/health/drain.h"

const char *metrics_format(struct arena *arena, const struct node *node,
			   const struct findings *findings, const struct drains *drains,
			   double run_seconds);
