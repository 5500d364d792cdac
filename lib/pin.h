/* SPDX-License-Identifier: MIT */
/* Writing ib.conf. */
#pragma once

#include "lib/node.h"

/* The settings that were in force on this node, a line each. */
const char *pin_format(struct arena *arena, const struct config *config);

/*
 * The same settings, with those that describe the hardware taken from the node as it is. Only
 * the result's "written" is filled in. *left_out gets the active ports that had to be left
 * unwatched.
 */
struct config pin_node(struct arena *arena, const struct config *config, const struct node *node,
		       struct ports *left_out);
