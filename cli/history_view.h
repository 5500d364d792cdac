/* SPDX-License-Identifier: MIT */
/* What slurm-ib check shows of the prolog's memory. */
#pragma once

#include "cli/document.h"
#include "lib/health/situation.h"

/* Whether we hold the node, and what it waits for. The first prints nothing if there is no news. */
void hold_print(struct arena *arena, const struct verdict *verdict,
		const struct standing *standing);
void hold_add_json(struct json document, const struct verdict *verdict,
		   const struct standing *standing);

/* The baseline, waivers and wear of a history. The verdict tells the time. */
void history_print(struct arena *arena, const struct verdict *verdict,
		   const struct history *history);
void history_add_json(struct json document, const struct verdict *verdict,
		      const struct history *history);
