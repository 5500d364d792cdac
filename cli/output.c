/* SPDX-License-Identifier: MIT */
#include "cli/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool wants_colour(void)
{
	const char *no_color = getenv("NO_COLOR");

	return !(no_color && *no_color) && !text_is(getenv("TERM"), "dumb") &&
	       isatty(STDOUT_FILENO);
}

const char *output_paint(struct arena *arena, enum colour colour, const char *text)
{
	static const char *const codes[] = {
		[GREEN] = "32", [YELLOW] = "33", [RED] = "31", [DIM] = "2", [BOLD] = "1"
	};
	static int wanted = -1;

	if (wanted < 0)
		wanted = wants_colour();
	if (colour == PLAIN || !wanted)
		return text;
	return text_format(arena, "\033[%sm%s\033[0m", codes[colour], text);
}

enum colour output_colour_of(enum severity severity)
{
	return severity == SEVERITY_CRITICAL ? RED : severity == SEVERITY_WARNING ? YELLOW : GREEN;
}

void output_findings(struct arena *arena, const struct findings *findings)
{
	FOR_EACH (finding, findings)
		printf("%s: %s\n",
		       output_paint(arena, output_colour_of(finding->severity),
				    severity_name(finding->severity)),
		       finding_line(arena, finding));
}

void table_add(struct arena *arena, struct table *table, enum colour colour, const char *text)
{
	PUSH(arena, table, ((struct cell){ text_printable(arena, *text ? text : "-"), colour }));
}

void table_print(struct arena *arena, const struct table *table)
{
	size_t *widths = arena_alloc(arena, table->columns, sizeof(*widths));

	for (size_t i = 0; i < table->count; i++)
		if (strlen(table->at[i].text) > widths[i % table->columns])
			widths[i % table->columns] = strlen(table->at[i].text);
	for (size_t i = 0; i < table->count; i++) {
		const struct cell *cell = &table->at[i];
		size_t column = i % table->columns;

		fputs(output_paint(arena, cell->colour, cell->text), stdout);
		if (column + 1 == table->columns)
			putchar('\n');
		else
			printf("%*s", (int)(widths[column] - strlen(cell->text) + 2), "");
	}
}
