/* SPDX-License-Identifier: MIT */
#include "lib/model/names.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define WILDCARDS "*?[]!^,-"

static bool holds_only(const char *text, const char *allowed)
{
	return *text && !text[strspn(text, allowed)];
}

/* The kernel allows more characters, but they come only from typing mistakes such as "ib0;". */
bool name_can_be_interface(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && *at != '_' &&
		    (at == name || !at[1] || !strchr(".-+@", *at)))
			return false;
	return *name;
}

bool pattern_is_bracketed(const char *pattern)
{
	const char *end = strchr(pattern, ']');

	return *pattern == '[' && end && (!end[1] || end[1] == ':');
}

bool pattern_can_name_port(const char *pattern)
{
	const char *colon = strchr(pattern, ':'), *close = strchr(pattern, ']');
	char last = pattern[strlen(pattern) - 1];

	if (pattern_is_bracketed(pattern) || strchr(".-", last) ||
	    (close && !memchr(pattern, '[', (size_t)(close - pattern))))
		return false;
	if (!colon || strstr(pattern, "[[:"))
		return true;

	bool is_port =
		colon > pattern && colon[1] != '0' && holds_only(colon + 1, DIGITS WILDCARDS);
	bool is_address =
		strpbrk(pattern, ".*?") && holds_only(pattern, DIGITS "abcdefABCDEF:." WILDCARDS);
	return is_port || is_address;
}

bool pattern_lists_long_numbers(const char *pattern)
{
	for (const char *at = pattern; (at = strchr(at, '['));) {
		bool has_comma = false, has_long_number = false;

		for (; *at && *at != ']'; at++) {
			has_comma |= *at == ',';
			has_long_number |=
				isdigit((unsigned char)at[0]) && isdigit((unsigned char)at[1]);
		}
		if (has_comma && has_long_number)
			return true;
	}
	return false;
}

bool pattern_has_wildcard(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}
