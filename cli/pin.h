/* SPDX-License-Identifier: MIT */
/* Writing ib.conf. */
#pragma once

#include "lib/model/node.h"

/* The settings that were in force on this node, a line each. */
const char *pin_format(struct arena *arena, const struct config *config);

struct pinned {
	struct config config;	    /* only its "written" is filled in */
	struct ports left_out;	    /* active, but not watched */
	struct ports above_minimum; /* watched, but held only to what a lesser port has */
};

/* The same settings, with those that describe the hardware taken from the node as it is. */
struct pinned pin_node(struct arena *arena, const struct config *config, const struct node *node);
/* Writes LinkLayer into the settings of a node that was found to use RoCE. */
void pin_link_layer(struct config *config, const struct node *node);
