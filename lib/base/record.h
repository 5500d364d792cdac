/* SPDX-License-Identifier: MIT */
/*
 * Lines of the form "kind key=value key=value", to and from structs. A reader skips the keys that
 * it does not know. In a value, %XX stands for a blank, a control character or '%'.
 */
#pragma once

#include <stdint.h>

#include "lib/base/text.h"

enum field_type {
	FIELD_TEXT,
	FIELD_CHARS, /* text in an array of the struct */
	FIELD_TRUTH,
	FIELD_INT,
	FIELD_INDEX, /* an int that is left out if it is negative, and not if it is 0 */
	FIELD_TIME,
	FIELD_COUNT,
	FIELD_DECIMAL,
	FIELD_WORD,
};

/* A list of them ends with { 0 }. */
struct field {
	const char *key;
	enum field_type type;
	size_t offset, size;
	const char *const *words; /* for an enum: its values' names, and then NULL */
};

/* clang-format off */
#define FIELD_OF_TYPE(key, type, owner, member, words) \
	{ key, type, offsetof(owner, member), sizeof(((owner *)0)->member), words }
#define FIELD_AS(key, owner, member) \
	FIELD_OF_TYPE(key, _Generic(((owner *)0)->member, const char *: FIELD_TEXT, \
				    char *: FIELD_CHARS, bool: FIELD_TRUTH, int: FIELD_INT, \
				    int64_t: FIELD_TIME, uint64_t: FIELD_COUNT, \
				    double: FIELD_DECIMAL), owner, member, NULL)
#define FIELD(owner, member) FIELD_AS(#member, owner, member)
#define INDEX_FIELD(owner, member) FIELD_OF_TYPE(#member, FIELD_INDEX, owner, member, NULL)
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define WORD_FIELD(owner, member, words) FIELD_OF_TYPE(#member, FIELD_WORD, owner, member, words)
/* clang-format on */

/* Adds " key=value" for each member that is not empty or 0. A count is always added. */
void record_add_fields(struct arena *arena, struct text *text, const struct field *fields,
		       const void *from);
/* Adds a whole line. */
void record_add(struct arena *arena, struct text *text, const char *kind,
		const struct field *fields, const void *from);

bool record_is(const char *line, const char *kind);
/* A member whose key is absent keeps its value. Returns -1 for a value that does not fit. */
int record_read(struct arena *arena, const char *line, const struct field *fields, void *into);

/* Also escapes the characters in "more". */
const char *record_escape(struct arena *arena, const char *value, const char *more);
const char *record_unescape(struct arena *arena, const char *value, size_t length);
