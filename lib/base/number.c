/* SPDX-License-Identifier: MIT */
#include "lib/base/number.h"

#include <ctype.h>
#include <strings.h>

#include "lib/base/text.h"

/* Far more CPUs than Linux can have, and still cheap to expand. */
enum {
	LIST_MAX = 65536
};

static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	return isxdigit((unsigned char)c) ? (unsigned)(tolower(c) - 'a' + 10) : UINT8_MAX;
}

int number_scan(const char **cursor, unsigned base, uint64_t *value)
{
	const char *at = *cursor;
	uint64_t total = 0;

	for (; digit_value(*at) < base; at++) {
		if (total > (UINT64_MAX - digit_value(*at)) / base)
			return -1;
		total = total * base + digit_value(*at);
	}
	if (at == *cursor)
		return -1;
	*cursor = at;
	*value = total;
	return 0;
}

int number_scan_decimal(const char **cursor, double *value)
{
	const char *at = *cursor;
	uint64_t whole, fraction = 0;
	double scale = 1;

	if (number_scan(&at, 10, &whole))
		return -1;
	if (*at == '.') {
		const char *digit = ++at;

		if (number_scan(&at, 10, &fraction))
			return -1;
		for (; digit < at; digit++)
			scale *= 10;
	}
	*cursor = at;
	*value = (double)whole + (double)fraction / scale;
	return 0;
}

int number_parse(const char *text, uint64_t *value)
{
	bool hexadecimal = strncasecmp(text, "0x", 2) == 0;
	uint64_t parsed;

	text += hexadecimal ? 2 : 0;
	if (number_scan(&text, hexadecimal ? 16 : 10, &parsed) || *text)
		return -1;
	*value = parsed;
	return 0;
}

int number_parse_int(const char *text, int most, int *value)
{
	uint64_t parsed;

	if (number_parse(text, &parsed) || parsed > (uint64_t)most)
		return -1;
	*value = (int)parsed;
	return 0;
}

int number_parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "KMGT";
	double size;

	if (!strcasecmp(text, "unlimited") || !strcasecmp(text, "infinity")) {
		*bytes = UINT64_MAX;
		return 0;
	}
	if (number_scan_decimal(&text, &size))
		return -1;

	const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
	if (unit) {
		size *= (double)(UINT64_C(1024) << 10 * (unit - units));
		text += strcasecmp(text + 1, "iB") ? 1 : 2;
	}
	if ((*text && strcasecmp(text, "B") != 0) || size >= (double)INT64_MAX)
		return -1;
	*bytes = (uint64_t)size;
	return 0;
}

int numbers_parse(struct arena *arena, const char *text, struct numbers *list)
{
	struct numbers parsed = { 0 };

	while (*text) {
		uint64_t first, last;

		if ((parsed.count && *text++ != ',') || number_scan(&text, 10, &first))
			return -1;
		last = first;
		if (*text == '-') {
			text++;
			if (number_scan(&text, 10, &last))
				return -1;
		}
		if (last < first || last >= LIST_MAX || parsed.count + last - first >= LIST_MAX)
			return -1;
		for (; first <= last; first++)
			PUSH(arena, &parsed, (int)first);
	}
	*list = parsed;
	return 0;
}

bool numbers_have(const struct numbers *list, int wanted)
{
	FOR_EACH (number, list)
		if (*number == wanted)
			return true;
	return false;
}

const char *numbers_format(struct arena *arena, const struct numbers *list)
{
	struct text text = { 0 };

	for (size_t first = 0, last; first < list->count; first = last + 1) {
		for (last = first; last + 1 < list->count; last++)
			if (list->at[last + 1] != list->at[last] + 1)
				break;
		text_add(arena, &text, "%s%d", first ? "," : "", list->at[first]);
		if (last > first)
			text_add(arena, &text, "-%d", list->at[last]);
	}
	return text_string(&text);
}

const char *number_format_size(struct arena *arena, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double size = (double)bytes;
	size_t unit = 0;

	if (bytes == UINT64_MAX)
		return "unlimited";
	for (; size >= 1024; unit++)
		size /= 1024;
	return text_format(arena, "%.*f %s", size != (double)(unsigned)size, size, units[unit]);
}
