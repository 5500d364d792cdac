/* SPDX-License-Identifier: MIT */
/* Picks a task's ports from those on offer, in each plane. It needs no state, only the node. */
#pragma once

#include "lib/model/node.h"

struct placement {
	int rank;   /* among the step's tasks on this node */
	bool alone; /* it is the only one */
	struct numbers cpus;
	struct numbers gpus; /* indices in PCI order */
};

/* What every task of a step needs, worked out once. */
struct chooser {
	const struct node *node;
	struct {
		ARRAY_OF(struct plane);
	} planes;
};

struct chooser chooser_for(struct arena *arena, const struct node *node,
			   const struct ports *offered);

/* With DEVICES_AUTO or _CPU, the task's share of its nearest ports; else all. Rails of 0 is any. */
struct ports choose_ports(struct arena *arena, const struct chooser *chooser, enum device_mode mode,
			  int rails, const struct placement *task);

/* The GPU's own ports, in every plane. */
struct ports choose_for_gpu(struct arena *arena, const struct chooser *chooser, int gpu);

/* Sorts by name, and drops repeats. */
void ports_tidy(struct ports *ports);
