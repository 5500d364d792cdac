/* SPDX-License-Identifier: MIT */
/* One pair's exchange: latency, bandwidth, and a check of the data both ways. */
#pragma once

#include "cli/ping/arguments.h"
#include "cli/ping/verdict.h"
#include "cli/ucx/worker.h"

struct partner {
	const void *address;
	bool follows;	 /* of the two ends, one leads: it sends the stream, and has the figures */
	uint32_t number; /* the same at both ends, and never used again */
};

struct measurement measure(struct worker *worker, const struct ping_options *options,
			   const struct partner *partner, const char **lanes);
