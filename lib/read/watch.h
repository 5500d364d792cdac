/* SPDX-License-Identifier: MIT */
/*
 * A child that watches a step's ports, and maybe its TCP, while its tasks run. So the step waits
 * for no counter as it starts. The child is outside the job's cgroups, and ends when its socket
 * closes, so it cannot hold the step.
 */
#pragma once

#include "lib/base/child.h"
#include "lib/base/sysroot.h"
#include "lib/model/meter.h"

struct watch_request {
	const struct node *node;
	const struct ports *ports;
	double read_seconds; /* how long the hardware may take to answer */
	bool measures;	     /* traffic as well as links */
	pid_t stepd;	     /* the sockets of the processes below it are the step's */
	uint32_t job_id; /* for a script, which speaks for the steps that it leaves running; else 0
			  */
	const char *job_nodes; /* a host list */
	uint64_t tcp_floor;    /* less TCP is not looked into; UINT64_MAX to watch none */
};

struct watcher {
	struct child child;
	double started, read_seconds;
};

/* It must start while this process is root. */
int watch_start(const struct sysroot *root, const struct watch_request *request,
		struct watcher *watcher);
/* Asks what the watcher saw, and ends it. What it does not say in time is left empty. */
struct observation watch_finish(struct arena *arena, struct watcher *watcher, bool step_failed);
