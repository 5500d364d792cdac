/* SPDX-License-Identifier: MIT */
/* Reads the node in a child process, so that hung firmware or a crashing provider harms nobody. */
#pragma once

#include "lib/base/child.h"
#include "lib/read/config_file.h"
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

/* The deadline is in clock_now's terms. */
struct probe probe_node(const struct sysroot *root, const struct read_request *request,
			double deadline);

/* The same in two halves, for a caller that has other work meanwhile. */
struct probing {
	struct sysroot root;
	struct child child;
	int error; /* if there is no child; ETIMEDOUT if earlier ones are stuck */
};

struct probing probe_start(const struct sysroot *root, const struct read_request *request);
struct probe probe_finish(struct probing *probing, double deadline);
/* Instead of probe_finish. */
void probe_abandon(struct probing *probing);
