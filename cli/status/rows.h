/* SPDX-License-Identifier: MIT */
/* What slurm-ib status shows, as data: the rows of its table, and the switches of topology.conf. */
#pragma once

#include "cli/status/cluster.h"

/* Nodes of which there is the same to say. The texts are printable. */
struct row {
	struct members members;
	const char *slurm, *detail;
	enum health health;
	const char *key; /* the detail, less what differs between ports on one switch */
};

struct rows {
	ARRAY_OF(struct row);
};

/* The worst come last. */
struct rows rows_of(struct arena *arena, const struct members *members);
/* "in use", "drained", "down", ... */
const char *member_slurm_state(const struct member *member);

struct topology {
	ARRAY_OF(struct members); /* the groups, in the order of their first nodes */
	struct members unplaced;
};

struct topology topology_of(struct arena *arena, const struct members *members);
