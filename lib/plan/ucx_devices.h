/* SPDX-License-Identifier: MIT */
/* Lists of devices for UCX_NET_DEVICES: ours, and what a user's leaves. */
#pragma once

#include "lib/model/node.h"

struct ucx_devices {
	bool rdma;	     /* it leaves an active port */
	struct ports ports;  /* those that it leaves */
	const char *unknown; /* the first entry that is no interface and no working port, or NULL */
};

/* It accepts the forms of every UCX release: a bare device, a leading '^', and ranges. */
struct ucx_devices ucx_devices_judge(struct arena *arena, const struct node *node,
				     const char *value);

/* Whether UCX, left to itself, might find an interface to another node. */
bool ucx_devices_any_tcp(const struct node *node);
/* The interfaces over which a task can still reach a node that has no port. */
struct strings ucx_devices_fallback(struct arena *arena, const struct config *config,
				    const struct node *node);
void ucx_devices_add_loopback(struct arena *arena, const struct node *node, struct strings *names);

/* The ports, the interfaces and the extras, but no more than UCX takes. */
const char *ucx_devices_format(struct arena *arena, const struct ports *ports,
			       const struct strings *interfaces, const struct strings *extras);
