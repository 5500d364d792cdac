/* SPDX-License-Identifier: MIT */
/* Reads ports side by side, since each card's firmware or switch takes its own time to answer. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

struct port_list {
	ARRAY_OF(struct port *);
};

/*
 * Calls read once for each port, in some thread. That may change only its own port. It gets a
 * sysroot whose arena ends with the call.
 */
void read_side_by_side(struct sysroot *root, const struct port_list *ports,
		       void (*read)(struct sysroot *root, struct port *port, const void *context),
		       const void *context);
