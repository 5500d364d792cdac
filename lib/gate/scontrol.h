/* SPDX-License-Identifier: MIT */
/* The node as the controller has it, through scontrol. */
#pragma once

#include "lib/health/drain.h"

/* Reads the output of "scontrol show node". Returns -1 if it has no state. */
int scontrol_parse_node(struct arena *arena, const char *output, struct slurm_node *node);

/* These return NULL, or what went wrong. After a timeout, the outcome is unknown. */
const char *scontrol_show(struct arena *arena, const struct config *config, double deadline,
			  struct slurm_node *node);
const char *scontrol_drain(struct arena *arena, const struct config *config, double deadline,
			   const char *reason);
const char *scontrol_undrain(struct arena *arena, const struct config *config, double deadline);
