/* SPDX-License-Identifier: MIT */
/* Which node is to blame for what ping saw. */
#pragma once

#include "cli/ping/pass.h"
#include "lib/model/finding.h"

void verdict_judge(struct arena *arena, const struct pass *pass, double min_gbps,
		   struct findings *findings);
/* Whether other partners could show a fault, or tell which end of a pair has it. */
bool verdict_is_open(struct arena *arena, const struct pass *pass, double min_gbps);
/* Finds a port that is slow on every node or in the only pair, which its own pass cannot show. */
void verdict_compare_ports(struct arena *arena, const struct passes *passes,
			   struct findings *findings);
