/* SPDX-License-Identifier: MIT */
#include "lib/base/hosts.h"

#include <ctype.h>
#include <inttypes.h>

#include "lib/base/number.h"

enum {
	HOST_NAME_LENGTH = 255,
	DIGITS_MAX = 18
};

static const char separators[] = ", \t";

struct range {
	uint64_t first, last;
	int width; /* each number is padded to the width of the first */
};

/* *cursor is at the '[' or ',' before a range, and ends at the ',' or ']' after it. */
static int scan_range(const char **cursor, struct range *range)
{
	const char *start = *cursor + 1 + strspn(*cursor + 1, " ");
	const char *at = start;

	if (number_scan(&at, 10, &range->first) || at - start > DIGITS_MAX)
		return -1;
	range->width = (int)(at - start);
	range->last = range->first;
	if (*at == '-') {
		start = ++at;
		if (number_scan(&at, 10, &range->last) || at - start > DIGITS_MAX)
			return -1;
	}
	*cursor = at;
	return *at == ',' || *at == ']' ? 0 : -1;
}

static bool ends_entry(char c)
{
	return !c || strchr(separators, c);
}

const char *hosts_problem(const char *list)
{
	const char *at = list;
	struct range range;

	if (!list[strspn(list, separators)])
		return "it names no host";
	for (; *at; at++) {
		if (*at != '[') {
			if (!isalnum((unsigned char)*at) && !strchr("-_.", *at) && !ends_entry(*at))
				return "a name holds only letters, digits, '-', '_' and '.'";
			continue;
		}
		while (*at != ']') {
			if (scan_range(&at, &range))
				return "brackets hold numbers and ranges, as in gpu[01-16,20]";
			if (range.last < range.first)
				return "a range must rise, as in gpu[01-16]";
		}
	}
	return NULL;
}

/* Marks in next[] each place of the name where a number of this range, begun at start, can end. */
static void match_range(const struct range *range, const char *name, size_t start, bool *next)
{
	uint64_t value = 0;

	for (int digits = 1; digits <= DIGITS_MAX; digits++) {
		char c = name[start + (size_t)digits - 1];

		if (!isdigit((unsigned char)c))
			return;
		value = value * 10 + (uint64_t)(c - '0');
		bool padded_right =
			digits == range->width || (digits > range->width && name[start] != '0');
		if (padded_right && value >= range->first && value <= range->last)
			next[start + (size_t)digits] = true;
	}
}

/* Tracks every place in the name that the entry can have reached, so nothing is tried twice. */
static bool match_entry(const char **cursor, const char *name, size_t length)
{
	bool reached[HOST_NAME_LENGTH + 1], next[HOST_NAME_LENGTH + 1];
	const char *at = *cursor;
	struct range range;

	memset(reached, 0, length + 1);
	reached[0] = true;
	for (; !ends_entry(*at); at++) {
		memset(next, 0, length + 1);
		if (*at != '[')
			for (size_t i = 0; i < length; i++)
				next[i + 1] = reached[i] && name[i] == *at;
		else
			while (*at != ']' && scan_range(&at, &range) == 0)
				for (size_t i = 0; i < length; i++)
					if (reached[i])
						match_range(&range, name, i, next);
		memcpy(reached, next, length + 1);
	}
	*cursor = at;
	return reached[length];
}

bool hosts_match(const char *list, const char *name)
{
	size_t length = strlen(name);

	if (length > HOST_NAME_LENGTH)
		return false;
	while (*(list += strspn(list, separators)))
		if (match_entry(&list, name, length))
			return true;
	return false;
}

const char *hosts_last(struct arena *arena, const char *list)
{
	struct text name = { 0 };
	struct range range = { 0 };

	for (const char *at = list; *at;) {
		size_t plain = strcspn(at, "[, \t");

		text_add(arena, &name, "%.*s", (int)plain, at);
		at += plain;
		if (*at == '[') {
			while (*at != ']' && scan_range(&at, &range) == 0)
				;
			text_add(arena, &name, "%0*" PRIu64, range.width, range.last);
			at++;
		} else if (*(at += strspn(at, separators))) {
			name.length = 0;
		}
	}
	return text_string(&name);
}

/* Replaces each stem by itself with each number of the brackets at *cursor. */
static int multiply(struct arena *arena, const char **cursor, size_t limit, struct strings *stems)
{
	struct strings longer = { 0 };
	const char *brackets = *cursor;
	struct range range;

	FOR_EACH (stem, stems) {
		for (*cursor = brackets; **cursor != ']' && scan_range(cursor, &range) == 0;) {
			if (range.last - range.first >= limit - longer.count)
				return -1;
			for (uint64_t n = range.first; n <= range.last; n++)
				PUSH(arena, &longer,
				     text_format(arena, "%s%0*" PRIu64, *stem, range.width, n));
		}
	}
	*stems = longer;
	return 0;
}

int hosts_expand(struct arena *arena, const char *list, size_t limit, struct strings *names)
{
	while (*(list += strspn(list, separators))) {
		struct strings stems = { 0 };

		PUSH(arena, &stems, "");
		for (;;) {
			size_t plain = strcspn(list, "[, \t");

			FOR_EACH (stem, &stems) {
				if (strlen(*stem) + plain > HOST_NAME_LENGTH)
					return -1;
				*stem = text_format(arena, "%s%.*s", *stem, (int)plain, list);
			}
			list += plain;
			if (*list != '[')
				break;
			if (multiply(arena, &list, limit, &stems))
				return -1;
			list++;
		}
		if (names->count + stems.count > limit)
			return -1;
		FOR_EACH (stem, &stems)
			PUSH(arena, names, *stem);
	}
	return 0;
}

bool hosts_is_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == name || !strchr("-_.", *at)))
			return false;
	return *name;
}
