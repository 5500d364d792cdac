/* SPDX-License-Identifier: MIT */
/* What slurm-ib check shows of the prolog's memory. */
#pragma once

#include "cli/document.h"
#include "lib/health/drain.h"

/* Whether we hold the node, and what it waits for. The first prints nothing if there is no news. */
void hold_print(struct arena *arena, const struct drains *drains);
void hold_add_json(struct json document, const struct drains *drains);

/* The baseline, waivers, flaps and drains. */
void history_print(struct arena *arena, const struct history *history, const struct drains *drains);
void history_add_json(struct json document, const struct history *history,
		      const struct drains *drains);
