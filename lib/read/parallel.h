/* SPDX-License-Identifier: MIT */
/* Reads ports side by side, since each card's firmware takes its own time to answer. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

/*
 * Calls read once for each port, in some thread. It may change that port alone, and gets a sysroot
 * whose arena ends with the call. It is for the probe's child, never slurmstepd itself.
 */
void read_side_by_side(struct sysroot *root, struct node *node,
		       void (*read)(struct sysroot *root, struct port *port, const void *context),
		       const void *context);
