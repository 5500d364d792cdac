/* SPDX-License-Identifier: MIT */
#include "lib/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>

enum {
	QUOTED_MAX = 120,
	WORD_MAX = 64
};

static void add_bytes(struct arena *arena, struct text *text, const char *bytes, size_t count)
{
	if (!text->at || text->length + count >= text->room) {
		size_t room = 2 * (text->length + count) + 32;
		char *larger = arena_alloc(arena, room, 1);

		if (text->at)
			memcpy(larger, text->at, text->length);
		text->at = larger;
		text->room = room;
	}
	memcpy(text->at + text->length, bytes, count);
	text->length += count;
	text->at[text->length] = '\0';
}

void text_add(struct arena *arena, struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *piece = text_vformat(arena, format, arguments);
	va_end(arguments);
	add_bytes(arena, text, piece, strlen(piece));
}

void text_add_item(struct arena *arena, struct text *text, const char *separator, const char *item)
{
	if (text->length)
		add_bytes(arena, text, separator, strlen(separator));
	add_bytes(arena, text, item, strlen(item));
}

const char *text_string(const struct text *text)
{
	return text->at ? text->at : "";
}

char *text_vformat(struct arena *arena, const char *format, va_list arguments)
{
	char short_result[256];
	va_list copy;

	va_copy(copy, arguments);
	int length = vsnprintf(short_result, sizeof(short_result), format, copy);
	va_end(copy);
	if (length < (int)sizeof(short_result))
		return text_slice(arena, short_result, length < 0 ? 0 : (size_t)length);

	char *result = arena_alloc(arena, (size_t)length + 1, 1);
	vsnprintf(result, (size_t)length + 1, format, arguments);
	return result;
}

char *text_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *result = text_vformat(arena, format, arguments);
	va_end(arguments);
	return result;
}

char *text_slice(struct arena *arena, const char *start, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1, 1), start, length);
}

char *text_copy(struct arena *arena, const char *text)
{
	return text ? text_slice(arena, text, strlen(text)) : NULL;
}

const char *text_beside(struct arena *arena, const char *other, const char *name)
{
	return text_format(arena, "%.*s%s", (int)(text_basename(other) - other), other, name);
}

const char *text_join(struct arena *arena, const struct strings *items, const char *separator)
{
	struct text joined = { 0 };

	FOR_EACH (item, items)
		text_add_item(arena, &joined, separator, *item);
	return text_string(&joined);
}

/* The length of the UTF-8 character here, or 0 if it is malformed or a control character. */
static size_t printable_length(const unsigned char *at)
{
	static const uint32_t smallest[] = { 0, 0, 0xa0, 0x800, 0x10000 };

	if (at[0] < 0x80)
		return at[0] >= ' ' && at[0] != 0x7f;
	if (at[0] < 0xc0 || at[0] >= 0xf8)
		return 0;

	size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	uint32_t code = at[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3fU);
	}
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	return code >= smallest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

const char *text_printable(struct arena *arena, const char *raw)
{
	struct text clean = { 0 };

	while (*raw) {
		size_t run = 0, length;

		while ((length = printable_length((const unsigned char *)raw + run)))
			run += length;
		add_bytes(arena, &clean, raw, run);
		raw += run;
		if (*raw)
			text_add(arena, &clean, "\\x%02x", (unsigned char)*raw++);
	}
	return text_string(&clean);
}

const char *text_quoted(struct arena *arena, const char *raw)
{
	size_t length = strnlen(raw, QUOTED_MAX);

	return text_format(arena, "\"%s%s\"", text_printable(arena, text_slice(arena, raw, length)),
			   raw[length] ? "..." : "");
}

struct strings text_split(struct arena *arena, const char *whole, char separator)
{
	struct strings pieces = { 0 };
	char *rest = text_slice(arena, whole, strlen(whole));

	while (rest)
		PUSH(arena, &pieces, strsep(&rest, (char[]){ separator, '\0' }));
	return pieces;
}

struct strings text_list(struct arena *arena, const char *list)
{
	struct strings items = { 0 };

	while (*(list += strspn(list, ", \t"))) {
		size_t length = 0;
		bool bracketed = false;

		for (; list[length] && (bracketed || !strchr(", \t", list[length])); length++)
			bracketed = list[length] == '[' || (bracketed && list[length] != ']');
		PUSH(arena, &items, text_slice(arena, list, length));
		list += length;
	}
	return items;
}

const char *text_tidy_list(struct arena *arena, const char *list)
{
	struct strings items = text_list(arena, list);

	return text_join(arena, &items, ",");
}

bool strings_have(const struct strings *items, const char *wanted)
{
	FOR_EACH (item, items)
		if (text_is(*item, wanted))
			return true;
	return false;
}

const char *environment_get(char *const *entries, const char *name)
{
	size_t length = strlen(name);

	for (; entries && *entries; entries++)
		if (**entries == *name && strncmp(*entries, name, length) == 0 &&
		    (*entries)[length] == '=')
			return *entries + length + 1;
	return NULL;
}

uint32_t text_hash(const char *text)
{
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 16777619U;
	return hash;
}

int text_compare_naturally(const char *a, const char *b)
{
	return strverscmp(a, b);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[WORD_MAX + 1];
	size_t a_length = strnlen(a, WORD_MAX), b_length = strnlen(b, WORD_MAX);

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
			size_t replace = diagonal + differ;
			size_t add_or_drop = (row[j] < row[j + 1] ? row[j] : row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = replace < add_or_drop ? replace : add_or_drop;
		}
	}
	return row[b_length];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
	const char *nearest = *candidates;
	size_t least = SIZE_MAX;

	for (; *candidates; candidates++) {
		size_t distance = edit_distance(word, *candidates);

		if (distance < least) {
			least = distance;
			nearest = *candidates;
		}
	}
	return nearest;
}

bool text_resembles(const char *word, const char *other)
{
	return 2 * edit_distance(word, other) <= strlen(other);
}

int text_store(char *field, size_t size, const char *value)
{
	size_t length = strlen(value);

	field[0] = '\0';
	if (length >= size)
		return -1;
	memcpy(field, value, length + 1);
	return 0;
}
