/* SPDX-License-Identifier: MIT */
/* What befell some ports between two moments. Each reading calls the firmware. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/meter.h"

struct link_counts {
	uint64_t downed, exhausted; /* or NO_COUNT */
};

struct link_start {
	double uptime;
	struct link_counts *of_port;
};

struct link_start link_events_start(struct sysroot *root, const struct node *node);
void link_events_finish(struct sysroot *root, struct node *node, const struct link_start *start,
			bool reads_log, struct observation *seen);
