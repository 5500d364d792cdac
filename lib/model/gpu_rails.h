/* SPDX-License-Identifier: MIT */
/* What the places of a node's GPUs tell about its ports. */
#pragma once

#include "lib/model/node.h"

/*
 * Whether RoCE ports are the GPUs' rails: at least four groups of GPUs have one with an
 * address among their nearest ports, and those have over twice the rate of the node's InfiniBand.
 * The node must have been read as a RoCE node, with the rates of its other ports.
 */
bool gpu_rails_are_roce(struct arena *arena, const struct node *node);

/* A kernel shows a speed that it does not know as SDR. This finds the rails that it shows so. */
struct ports gpu_rails_of_unknown_speed(struct arena *arena, const struct node *node);

/* Where each GPU has a RoCE rail beside it, those of the ports that are some GPU's. Else all. */
struct ports gpu_rails_among(struct arena *arena, const struct node *node,
			     const struct ports *ports);

/* Whether either of the last two could find anything, once the GPUs have been read. */
bool gpu_rails_may_matter(const struct node *node);
