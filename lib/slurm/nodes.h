/* SPDX-License-Identifier: MIT */
/* Asks the controller about nodes, and changes this one. */
#pragma once

#include "lib/slurm/command.h"
#include "lib/slurm/output.h"

/* A node in one of its partitions. */
struct slurm_seat {
	const char *partition;
	struct slurm_node node; /* its name and state */
	int cpus;
	bool in_default_partition, is_idle, is_unresponsive;
};

struct slurm_seats {
	ARRAY_OF(struct slurm_seat);
};

/* False only if the controller says that this user may not. */
bool slurm_may_drain(struct slurm *slurm);

/* These return 0, or -1. Only the first two fetch the whole table of nodes. */
int slurm_ask_seats(struct slurm *slurm, struct slurm_seats *seats);
int slurm_ask_cluster(struct slurm *slurm, struct slurm_nodes *nodes);
int slurm_ask_node(struct slurm *slurm, struct slurm_node *node);
/* When the controller was started; 0 if it does not say. */
int slurm_ask_started(struct slurm *slurm, int64_t *started);
int slurm_drain(struct slurm *slurm, const char *reason);
int slurm_undrain(struct slurm *slurm);
int slurm_set_comment(struct slurm *slurm, const char *comment);
