/* SPDX-License-Identifier: MIT */
#include "lib/health/fields.h"

#include "lib/number.h"

struct fields fields_of(struct arena *arena, const char *line)
{
	return (struct fields){ .rest = text_split(arena, line, '\t') };
}

const char *field_text(struct fields *fields)
{
	if (!fields->rest.count) {
		fields->damaged = true;
		return "";
	}
	fields->rest.count--;
	return *fields->rest.at++;
}

uint64_t field_number(struct fields *fields, uint64_t most)
{
	uint64_t number;

	if (number_parse(field_text(fields), &number) == 0 && number <= most)
		return number;
	fields->damaged = true;
	return 0;
}

int64_t field_time(struct fields *fields)
{
	return (int64_t)field_number(fields, INT64_MAX / 2);
}

double field_decimal(struct fields *fields)
{
	const char *text = field_text(fields);
	double number = 0;

	fields->damaged |= number_scan_decimal(&text, &number) || *text || number > 1e12;
	return number;
}
