/* SPDX-License-Identifier: MIT */
/*
 * A child that watches a step's ports, and maybe its TCP, from start to end. So the step waits for
 * no counter as it starts. The child is never signalled, since slurmstepd may have reaped it: it
 * ends when its socket closes, or with its parent.
 */
#pragma once

#include "lib/base/child.h"
#include "lib/base/sysroot.h"
#include "lib/model/meter.h"

struct watch_request {
	bool measures;	       /* traffic as well as links */
	const char *job_nodes; /* a host list */
	uint64_t tcp_floor;    /* less TCP each way is not looked into; UINT64_MAX to watch none */
};

/* It must start while this process is root. Until watch_ports it reads nothing. */
int watch_start(const struct sysroot *root, const struct watch_request *request,
		struct child *child);
int watch_ports(struct child *child, const struct ports *ports);
/* What has not come by the deadline is left empty. */
struct observation watch_finish(struct arena *arena, struct child *child, bool step_failed,
				double deadline);
