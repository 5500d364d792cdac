/* SPDX-License-Identifier: MIT */
#include "lib/base/record.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "lib/base/number.h"

/* Well inside each type, so that sums of what was read cannot overflow. */
#define INT_MOST (INT32_MAX / 2)
#define TIME_MOST (INT64_MAX / 8)
#define DECIMAL_MOST 1e9

const char *record_escape(struct arena *arena, const char *value, const char *more)
{
	char *escaped = arena_alloc(arena, 3 * strlen(value) + 1, 1), *to = escaped;

	for (const char *at = value; *at; at++) {
		unsigned char c = (unsigned char)*at;

		if (c <= ' ' || c > '~' || c == '%' || (*more && strchr(more, c)))
			to += snprintf(to, sizeof("%XX"), "%%%02X", c);
		else
			*to++ = *at;
	}
	return escaped;
}

static char *unescape_in_place(char *text)
{
	char *to = strchrnul(text, '%');

	for (const char *at = to; *at; to++) {
		uint64_t byte = (unsigned char)*at++;

		if (byte == '%' && isxdigit((unsigned char)at[0]) &&
		    isxdigit((unsigned char)at[1])) {
			number_scan(&(const char *){ (char[]){ at[0], at[1], '\0' } }, 16, &byte);
			at += 2;
		}
		*to = (char)byte;
	}
	*to = '\0';
	return text;
}

const char *record_unescape(struct arena *arena, const char *value, size_t length)
{
	return unescape_in_place(text_slice(arena, value, length));
}

static const char *whole_number(struct arena *arena, int64_t number)
{
	return number > 0 ? text_format(arena, "%" PRId64, number) : NULL;
}

static const char *decimal(struct arena *arena, double number)
{
	if (number <= 0)
		return NULL;

	char *text = text_format(arena, "%.6f", number), *end = text + strlen(text);

	while (end[-1] == '0')
		end--;
	end[end[-1] == '.' ? -1 : 0] = '\0';
	/* What rounds to zero is left out like zero, which is what it reads back as. */
	return text_is(text, "0") ? NULL : text;
}

/* NULL to leave the field out. */
static const char *value_of(struct arena *arena, const struct field *field, const void *member)
{
	switch (field->type) {
	case FIELD_TEXT: {
		const char *text = *(const char *const *)member;

		return text && *text ? record_escape(arena, text, "") : NULL;
	}
	case FIELD_CHARS:
		return *(const char *)member ? record_escape(arena, member, "") : NULL;
	case FIELD_INDEX:
		return *(const int *)member ? whole_number(arena, *(const int *)member) : "0";
	case FIELD_TRUTH:
		return *(const bool *)member ? "1" : NULL;
	case FIELD_INT:
		return whole_number(arena, *(const int *)member);
	case FIELD_TIME:
		return whole_number(arena, *(const int64_t *)member);
	case FIELD_COUNT:
		return text_format(arena, "%" PRIu64, *(const uint64_t *)member);
	case FIELD_DECIMAL:
		return decimal(arena, *(const double *)member);
	default:
		return field->words[*(const unsigned *)member];
	}
}

void record_add_fields(struct arena *arena, struct text *text, const struct field *fields,
		       const void *from)
{
	for (const struct field *field = fields; field->key; field++) {
		const char *value = value_of(arena, field, (const char *)from + field->offset);

		if (value && *value) {
			text_add_item(arena, text, " ", field->key);
			text_add_item(arena, text, "=", value);
		}
	}
}

void record_add(struct arena *arena, struct text *text, const char *kind,
		const struct field *fields, const void *from)
{
	text_add_item(arena, text, "", kind);
	record_add_fields(arena, text, fields, from);
	text_add_item(arena, text, "", "\n");
}

bool record_is(const char *line, const char *kind)
{
	const char *rest = text_after(line, kind);

	return rest && (!*rest || *rest == ' ');
}

/* A word of a later release leaves the member as it is. */
static void set_word(const struct field *field, const char *value, unsigned *member)
{
	for (unsigned i = 0; field->words[i]; i++)
		if (text_is(value, field->words[i]))
			*member = i;
}

static int set_member(const struct field *field, const char *value, void *member)
{
	uint64_t number = 0;

	switch (field->type) {
	case FIELD_TEXT:
		if (*value)
			*(const char **)member = value;
		return 0;
	case FIELD_TRUTH:
		*(bool *)member = text_is(value, "1");
		return text_is(value, "0") || text_is(value, "1") ? 0 : -1;
	case FIELD_CHARS:
		return text_store(member, field->size, value);
	case FIELD_INT:
	case FIELD_INDEX:
		return number_parse_int(value, INT_MOST, member);
	case FIELD_TIME:
		if (number_parse(value, &number) || number > TIME_MOST)
			return -1;
		*(int64_t *)member = (int64_t)number;
		return 0;
	case FIELD_COUNT:
		return number_parse(value, member);
	case FIELD_DECIMAL:
		return number_scan_decimal(&value, member) || *value ||
				       *(double *)member > DECIMAL_MOST
			       ? -1
			       : 0;
	default:
		set_word(field, value, member);
		return 0;
	}
}

/* Keys mostly come in the table's order, so the search starts at *next, and moves that on. */
static const struct field *find_field(const struct field *fields, const struct field **next,
				      const char *key)
{
	for (const struct field *field = *next; field->key; field++) {
		if (*field->key == *key && text_is(field->key, key)) {
			*next = field + 1;
			return field;
		}
	}
	for (const struct field *field = fields; field < *next; field++)
		if (text_is(field->key, key))
			return field;
	return NULL;
}

int record_read(struct arena *arena, const char *line, const struct field *fields, void *into)
{
	char *rest = text_copy(arena, line);
	const struct field *next = fields;

	while (rest) {
		char *key = strsep(&rest, " "), *value = strchr(key, '=');

		if (!value)
			continue;
		*value++ = '\0';

		const struct field *field = find_field(fields, &next, key);
		if (field &&
		    set_member(field, unescape_in_place(value), (char *)into + field->offset))
			return -1;
	}
	return 0;
}
