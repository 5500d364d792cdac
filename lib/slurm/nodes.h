/* SPDX-License-Identifier: MIT */
/* Asks the controller about nodes, and changes this one. */
#pragma once

#include "lib/slurm/command.h"
#include "lib/slurm/output.h"

/* These return 0, or -1. Only slurm_ask_cluster fetches the whole table of nodes. */
int slurm_ask_node(struct slurm *slurm, struct slurm_node *node);
int slurm_ask_cluster(struct slurm *slurm, struct slurm_nodes *nodes);
/* When the controller was started; 0 if it does not say. */
int slurm_ask_started(struct slurm *slurm, int64_t *started);
int slurm_drain(struct slurm *slurm, const char *reason);
int slurm_undrain(struct slurm *slurm);
int slurm_set_comment(struct slurm *slurm, const char *comment);
