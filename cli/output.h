/* SPDX-License-Identifier: MIT */
/* Colour, tables and findings on stdout. */
#pragma once

#include <stdio.h>

#include "lib/base/record.h"
#include "lib/model/finding.h"

enum colour {
	PLAIN,
	GREEN,
	YELLOW,
	RED,
	DIM,
	BOLD,
};

/* The text as it is, unless stdout is a terminal and NO_COLOR is not set. */
const char *output_paint(struct arena *arena, enum colour colour, const char *text);
enum colour output_colour_of(enum severity severity);

/* Local, as Slurm prints it; "an unknown time" for 0. */
const char *output_time(struct arena *arena, int64_t seconds);

/* The columns of a terminal; 0 for anything else. */
size_t output_width(FILE *stream);
/* Prints printable text, which may be painted. A terminal gets it wrapped, with this indent. */
void output_line(FILE *stream, size_t indent, const char *line);

/* A line for each: "warning: ID SUBJECT: MESSAGE". */
void output_findings(struct arena *arena, const struct findings *findings);

struct cell {
	const char *text;
	enum colour colour;
};

struct table {
	ARRAY_OF(struct cell); /* row by row */
	size_t columns;
};

/* A table with only its first row. The list ends with NULL. */
struct table table_start(struct arena *arena, const char *const *headings);
void table_add(struct arena *arena, struct table *table, enum colour colour, const char *text);
/* The first row has the headings. Columns that a terminal has no room for go under each row. */
void table_print(struct arena *arena, const struct table *table);
