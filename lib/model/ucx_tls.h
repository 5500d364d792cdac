/* SPDX-License-Identifier: MIT */
/* What a value of UCX_TLS leaves, read as UCX reads it: case-sensitive and untrimmed. */
#pragma once

#include <stdbool.h>

#include "lib/base/arena.h"

struct ucx_tls {
	bool rdma, tcp;
	bool wires_up_over_tcp; /* its RDMA transports cannot connect without an interface */
	bool cuda, rocm;	/* GPU memory */
};

struct ucx_tls ucx_tls_parse(struct arena *arena, const char *value);

/* Whether a value of ours is made of transport names at all. */
bool ucx_tls_is_well_formed(const char *value);
