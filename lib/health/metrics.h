/* SPDX-License-Identifier: MIT */
/* A verdict in Prometheus's text format, for node_exporter's textfile collector. */
#pragma once

#include "lib/health/situation.h"

const char *metrics_format(struct arena *arena, const struct config *config,
			   const struct verdict *verdict, const struct standing *standing,
			   double run_seconds);
