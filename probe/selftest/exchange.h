/* SPDX-License-Identifier: MIT */
/* One trial: RDMA writes over a reliable connection between two ports of this node. */
#pragma once

#include "probe/selftest/endpoint.h"

struct exchange {
	const struct verbs *verbs;
	const struct endpoint *ends[2];
	struct route routes[2];
	struct trial *trial;
	/* If the trial did not run: what could not be done, and the errno or 0. */
	const char *failed;
	int error;
};

/* Sets the trial's outcome and bandwidth. It allocates from no arena, so threads may call it. */
void exchange_run(struct exchange *exchange);
