/* SPDX-License-Identifier: MIT */
/* What the kernel log says of each card, boiled down to the lines that still matter. */
#pragma once

#include "lib/model/node.h"

/* Each is NULL if there is none. */
struct card_log {
	const struct card_event *fault; /* that nothing has ended */
	const struct card_event *recovery, *degraded;
};

/* Adds an event that is later than the others. It replaces that function's last of its kind. */
void card_events_add(struct arena *arena, struct card_events *events,
		     const struct card_event *event);
struct card_log card_log_of(const struct card_events *events, const char *address);
