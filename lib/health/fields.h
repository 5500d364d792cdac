/* SPDX-License-Identifier: MIT */
/* Reads a line of a state file: fields with tabs between. No field holds a tab or a newline. */
#pragma once

#include <stdint.h>

#include "lib/text.h"

struct fields {
	struct strings rest;
	bool damaged; /* one was missing, or was no number */
};

struct fields fields_of(struct arena *arena, const char *line);
const char *field_text(struct fields *fields);
uint64_t field_number(struct fields *fields, uint64_t most);
/* Seconds since the epoch. */
int64_t field_time(struct fields *fields);
double field_decimal(struct fields *fields);
