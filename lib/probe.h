/* SPDX-License-Identifier: MIT */
/* Reads the node in a child process, so that hung firmware or a crashing provider harms nobody. */
#pragma once

#include "lib/read/read.h"

enum probe_outcome {
	PROBE_OK,
	PROBE_TIMED_OUT,
	PROBE_FAILED,
};

struct probe {
	enum probe_outcome outcome;
	const char *problem;
	struct node node; /* empty unless the outcome is PROBE_OK, but for the boot and the time */
};

/* The scope is a set of enum read_scope; the deadline is in clock_now's terms. */
struct probe probe_node(const struct sysroot *root, const struct config *config, unsigned scope,
			double deadline);
