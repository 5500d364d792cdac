/* SPDX-License-Identifier: MIT */
/* The ports that auto and all draw from. It must come out on the same fabric on every node. */
#pragma once

#include "lib/model/node.h"

struct pool {
	struct ports ports;
	/* On a fabric that UCX cannot tell from the main one, and another node may prefer. */
	struct ports rivals;
};

struct pool pool_of(struct arena *arena, const struct config *config, const struct node *node);
/* Whether pool_of needs the node's GPUs. It may be asked before any port has been opened. */
bool pool_depends_on_gpus(const struct config *config, const struct node *node);

/*
 * Takes each port's manager, as last seen, for its fabric. But while ports of one fabric have
 * disagreed for no longer than a failover takes, each stays where it was.
 */
void pool_settle(struct node *node);

/* By GUID where both are known, else by LID. */
bool pool_same_manager(struct manager a, struct manager b);
/* PCI order. */
int pool_compare_places(const struct port *a, const struct port *b);
bool pool_same_fabric(const struct port *a, const struct port *b);
/* Why a usable port is not in the pool, or NULL. */
const char *pool_problem(const struct pool *pool, const struct port *port);
/* Adds fabric-ambiguous if there are rivals. */
void pool_warn(struct arena *arena, const struct pool *pool, struct findings *findings);
