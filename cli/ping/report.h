/* SPDX-License-Identifier: MIT */
/* Prints what ping found. */
#pragma once

#include "cli/ping/verdict.h"

struct report {
	int ranks, nodes;
	struct pairs pairs;
	struct findings findings;
};

void report_text(struct arena *arena, const struct report *report);
void report_json(struct arena *arena, const struct report *report);
