/* SPDX-License-Identifier: MIT */
/* This rank's UCX, set up as an MPI library sets it up. */
#pragma once

#include <ucp/api/ucp.h>

#include "lib/base/text.h"

struct worker {
	struct arena *arena;
	ucp_context_h context;
	ucp_worker_h ucp;
	ucp_address_t *address;
	size_t address_length;
	struct strings rdma_ports; /* those that UCX may use */
	uint64_t *block;	   /* for large messages; UCX registers it once */
	bool abandoned;		   /* a request never completed, so closing could hang */
};

/* A port replaces UCX_NET_DEVICES, unless it is NULL. Returns NULL, or why not. */
const char *worker_open(struct worker *worker, const char *port);
void worker_close(struct worker *worker);
/* Takes a worker, which need not be open. */
void worker_progress(void *worker);

/* Returns NULL if no transport reaches the address. *failed is set if the connection breaks. */
ucp_ep_h worker_connect(struct worker *worker, const void *address, bool *failed);
/* See lanes_of_endpoint. */
const char *worker_lanes(const struct worker *worker, ucp_ep_h endpoint);
