/* SPDX-License-Identifier: MIT */
/* The output of slurm-ib status. */
#pragma once

#include "cli/status/rows.h"

void status_print_table(struct arena *arena, const struct members *members);
/* What --long adds: a row for each faulty port. */
void status_print_ports(struct arena *arena, const struct members *members);
/* rdma_nodes may be NULL. */
void status_print_json(struct arena *arena, const struct members *members, const char *rdma_nodes);
void status_print_topology(struct arena *arena, const struct topology *topology, bool json);
