/* SPDX-License-Identifier: MIT */
/* What slurm-ib ports shows of a port. */
#pragma once

#include "cli/output.h"
#include "lib/model/node.h"

enum presence {
	PRESENT,
	NO_DRIVER, /* the card is on the bus, but has no RDMA device */
	GONE,
};

struct port_view {
	const struct port *port;
	struct numbers gpus;	/* those whose tasks get it */
	const char *left_out;	/* why auto does not offer it, or NULL */
	const char *slot;	/* or NULL */
	enum presence presence; /* unless it is present, the port is made up from what is known */
};

struct port_views {
	ARRAY_OF(struct port_view);
};

enum colour port_view_colour(const struct port_view *view);
void ports_print_tree(struct arena *arena, const struct node *node, const struct port_views *views);
