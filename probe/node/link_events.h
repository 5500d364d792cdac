/* SPDX-License-Identifier: MIT */
/* What has happened to some ports between two moments. Each reading calls the firmware. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/meter.h"

struct link_counts {
	uint64_t downed, carrier_downs, exhausted; /* or NO_COUNT */
};

/* The counts of each port at the start. */
struct link_counts *link_events_start(struct sysroot *root, const struct ports *ports);
/* The log holds what the kernel has said since the start. */
struct link_events link_events_finish(struct sysroot *root, const struct port *then,
				      struct link_counts before, const struct card_events *log);
