/* SPDX-License-Identifier: MIT */
/*
 * Counts the probes that hung firmware holds in the kernel. Each locks one byte of a file in
 * StateDir, at the millisecond of its deadline, and the lock ends with the process. So a lock that
 * lies in the past is a stuck probe's, and nothing has to be cleaned up.
 */
#pragma once

#include "lib/model/config.h"

/* Each place has its own range of the file. */
enum stuck_place {
	STUCK_IN_HARDWARE,
	STUCK_IN_DEVLINK,
	STUCK_IN_GPU_DRIVER,
	STUCK_IN_SELFTEST,
};

/* Returns a descriptor of the file, or -1. Only this takes root. */
int stuck_open(struct arena *arena, const struct config *config);
/* In the probe, which may take that long. The lock lasts until the descriptor is closed. */
void stuck_announce(int fd, enum stuck_place place, double seconds);
/* Returns 0, 1, or 2 for more. With "create", it makes the file if there is none. */
int stuck_count(struct arena *arena, const struct config *config, enum stuck_place place,
		bool create);
/* Call this when the hardware answers again. Probes that are still stuck then no longer count. */
void stuck_forget(struct arena *arena, const struct config *config);
