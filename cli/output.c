/* SPDX-License-Identifier: MIT */
#include "cli/output.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
	GAP = 2,
	WRAPPED_MIN = 17, /* columns in which wrapped text can still be read */
	USUAL_WIDTH = 80
};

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

const char *output_time(struct arena *arena, int64_t seconds)
{
	char text[32];
	struct tm parts;

	if (!seconds || !localtime_r(&(time_t){ seconds }, &parts) ||
	    !strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts))
		return "an unknown time";
	return text_copy(arena, text);
}

size_t output_width(FILE *stream)
{
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size))
		return 0;
	return size.ws_col >= WRAPPED_MIN ? size.ws_col : USUAL_WIDTH;
}

/* The length of the first line: up to a blank, or else past a comma, or else all that has room. */
static size_t first_line(const char *text, size_t room)
{
	size_t blank = 0, comma = 0, used = 0, at;

	for (at = 0; text[at]; at++) {
		unsigned char byte = (unsigned char)text[at];

		if (byte == '\033' && strchr(text + at, 'm')) {
			at += strcspn(text + at, "m");
			continue;
		}
		if (byte == ' ' && at && text[at - 1] != ' ')
			blank = at;
		/* A character of three bytes or more may be two columns wide. */
		used += byte >= 0xe0 ? 2 : (byte & 0xc0) != 0x80;
		if (used > room)
			return blank ? blank : comma ? comma : at;
		if (byte == ',')
			comma = at + 1;
	}
	return at;
}

void output_line(FILE *stream, size_t indent, const char *line)
{
	size_t width = output_width(stream), margin = 0;

	if (indent + WRAPPED_MIN > width)
		indent = GAP;
	do {
		size_t length = width ? first_line(line, width - margin) : strlen(line);

		fprintf(stream, "%*s%.*s\n", (int)margin, "", (int)length, line);
		line += length + strspn(line + length, " ");
		margin = indent;
	} while (*line);
}

void output_findings(struct arena *arena, const struct findings *findings)
{
	FOR_EACH (finding, findings)
		output_line(stdout, GAP,
			    text_format(arena, "%s: %s",
					output_paint(arena, output_colour_of(finding->severity),
						     severity_name(finding->severity)),
					finding_line(arena, finding)));
}

struct table table_start(struct arena *arena, const char *const *headings)
{
	struct table table = { 0 };

	for (; headings[table.columns]; table.columns++)
		table_add(arena, &table, BOLD, headings[table.columns]);
	return table;
}

void table_add(struct arena *arena, struct table *table, enum colour colour, const char *text)
{
	PUSH(arena, table, ((struct cell){ text_printable(arena, *text ? text : "-"), colour }));
}

/* How many columns before the last have room. The last can be wrapped, and so needs little. */
static size_t columns_that_fit(const struct table *table, const size_t *widths)
{
	size_t last = table->columns - 1, width = output_width(stdout), count = 0;
	size_t used = widths[last] < WRAPPED_MIN ? widths[last] : WRAPPED_MIN;

	while (count < last && (!width || !count || used + widths[count] + GAP <= width))
		used += widths[count++] + GAP;
	return count;
}

static void print_row(struct arena *arena, const struct table *table, const size_t *widths,
		      size_t fitting, const struct cell *row)
{
	const struct cell *last = &row[table->columns - 1];
	struct text line = { 0 }, below = { 0 };
	size_t indent = 0;

	for (size_t i = 0; i < fitting; i++) {
		text_add(arena, &line, "%s%*s", output_paint(arena, row[i].colour, row[i].text),
			 (int)(widths[i] - strlen(row[i].text) + GAP), "");
		indent += widths[i] + GAP;
	}
	text_add(arena, &line, "%s", output_paint(arena, last->colour, last->text));
	output_line(stdout, indent, line.at);
	for (size_t i = fitting; row != table->at && row + i < last; i++)
		if (!text_is(row[i].text, "-"))
			text_add(arena, &below, "  %s %s",
				 output_paint(arena, DIM, table->at[i].text),
				 output_paint(arena, row[i].colour, row[i].text));
	if (below.length)
		output_line(stdout, GAP, below.at);
}

void table_print(struct arena *arena, const struct table *table)
{
	size_t *widths = arena_alloc(arena, table->columns, sizeof(*widths));

	for (size_t i = 0; i < table->count; i++)
		if (strlen(table->at[i].text) > widths[i % table->columns])
			widths[i % table->columns] = strlen(table->at[i].text);

	size_t fitting = columns_that_fit(table, widths);
	for (size_t i = 0; i < table->count; i += table->columns)
		print_row(arena, table, widths, fitting, &table->at[i]);
}
