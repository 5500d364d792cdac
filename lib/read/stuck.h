/* SPDX-License-Identifier: MIT */
/*
 * Counts the probes that hung firmware holds in the kernel. Each locks one byte of a file in
 * StateDir, at the millisecond of its deadline, and the lock ends with the process. So a lock that
 * lies in the past is a stuck probe's, and nothing has to be cleaned up.
 */
#pragma once

#include "lib/read/read.h"

/* In the probe's own process. Returns the descriptor that holds the lock, or -1. */
int stuck_announce(struct arena *arena, const struct read_request *request);
/* 0, 1, or 2 for more. */
int stuck_count(struct arena *arena, const struct config *config);
/* Once the hardware answers again, those that are still stuck no longer count. */
void stuck_forget(struct arena *arena, const struct config *config);
