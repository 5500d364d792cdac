/* SPDX-License-Identifier: MIT */
/* A driver's health reporters, as "devlink health show" gives them. They outlast the log's ring. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct reporter {
	bool in_error;
	uint64_t errors, recoveries;
};

/* Returns -1 if there is no such reporter, or no answer. It may block while the card recovers. */
int devlink_ask(const char *bus, const char *device, const char *name, struct reporter *reporter);
