/* SPDX-License-Identifier: MIT */
/* Compares the GPUs' rails with each other, for a node that has no baseline yet. */
#pragma once

#include "lib/model/node.h"

struct rails {
	enum {
		RAILS_AS_INTENDED,
		RAILS_SHORT,
		RAILS_UNSURE,	/* they are too few to tell */
		RAILS_UNCABLED, /* most are short, so the fabric may not be cabled yet */
	} verdict;
	size_t count;
	struct ports short_ports; /* one with no name is a card with no driver */
	double rate;
	const struct port *like; /* a good rail, if all good ones are on one fabric */
};

struct rails rails_compare(struct arena *arena, const struct config *config,
			   const struct node *node);
/* Whether a function that has no RDMA device would be a candidate if it had one. */
bool rails_miss_driver(const struct config *config, const struct node *node,
		       const struct pci *function);
