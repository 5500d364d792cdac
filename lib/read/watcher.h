/* SPDX-License-Identifier: MIT */
/*
 * The watcher is the probe that follows a step's ports, and maybe its TCP, while its tasks run. It
 * is outside the job's cgroups and ends when its socket closes, so it cannot hold the step.
 */
#pragma once

#include "lib/read/probe.h"

struct watcher {
	struct probe_process process;
	double started;
	double read_seconds; /* how long the hardware may take to answer */
};

/* Only root can start it. It does not wait for a counter. Returns 0, or -1. */
int watcher_start(const struct sysroot *root, const struct probe_request *request,
		  struct watcher *watcher);
/* Waits until it has read the counters for the first time. */
void watcher_await_start(struct watcher *watcher);
/* Asks what it has seen, and ends it. What it does not say in time is left empty. */
struct observation watcher_finish(struct watcher *watcher);
