/* SPDX-License-Identifier: MIT */
/* Slurm's settings, as scontrol show config gives them. */
#pragma once

#include "cli/doctor/facts.h"

struct reply slurm_ask_config(struct arena *arena, const struct config *config);

/* "" if it is not set. Those of Key[0], Key[1] are joined. */
const char *slurm_value(struct arena *arena, const struct stack_facts *facts, const char *key);
bool slurm_value_has(struct arena *arena, const struct stack_facts *facts, const char *key,
		     const char *word);
/* Whether srun loads spank_ib.so. */
bool slurm_loads_plugin(const struct stack_facts *facts);
