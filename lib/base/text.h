/* SPDX-License-Identifier: MIT */
/* Building, splitting and comparing strings. Every result lives in the arena. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "lib/base/arena.h"

#define PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct strings {
	ARRAY_OF(const char *);
};

/* A string that grows. Zeroed, it is empty. */
struct text {
	char *at;
	size_t length, room;
};

void text_add(struct arena *arena, struct text *text, const char *format, ...) PRINTF(3);
/* Adds the separator, unless the text is still empty, and then the item. */
void text_add_item(struct arena *arena, struct text *text, const char *separator, const char *item);
const char *text_string(const struct text *text);

char *text_format(struct arena *arena, const char *format, ...) PRINTF(2);
char *text_vformat(struct arena *arena, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
char *text_slice(struct arena *arena, const char *start, size_t length);
/* NULL stays NULL. */
char *text_copy(struct arena *arena, const char *text);
/* The path of a file with this name in the directory of the other. */
const char *text_beside(struct arena *arena, const char *other, const char *name);
const char *text_join(struct arena *arena, const struct strings *items, const char *separator);

/* One line of valid UTF-8: control characters and stray bytes become \xNN. */
const char *text_printable(struct arena *arena, const char *raw);
/* Somebody's text for use in a message: printable, shortened and in quotes. */
const char *text_quoted(struct arena *arena, const char *raw);

/* Every piece between separators, the empty ones too. */
struct strings text_split(struct arena *arena, const char *whole, char separator);
/* The items of a list as people write it: commas or blanks separate, except within brackets. */
struct strings text_list(struct arena *arena, const char *list);
/* Such a list with single commas, and none at its ends. */
const char *text_tidy_list(struct arena *arena, const char *list);
bool strings_have(const struct strings *items, const char *wanted);

/* getenv, for a job's "NAME=value" entries. */
const char *environment_get(char *const *entries, const char *name);

/* FNV-1a: the same on every node and in every release. */
uint32_t text_hash(const char *text);

/* Orders runs of digits by their value, so that mlx5_2 comes before mlx5_10. */
int text_compare_naturally(const char *a, const char *b);
/* The candidate that takes the fewest edits to reach, ignoring case. The list ends with NULL. */
const char *text_nearest(const char *word, const char *const *candidates);
/* Whether a word could be a slip for the other. */
bool text_resembles(const char *word, const char *other);

static inline bool text_is(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

/* What follows the prefix, or NULL if the text does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static inline const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Copies into a fixed field. What does not fit leaves it empty and returns -1. */
int text_store(char *field, size_t size, const char *value);
#define STORE(field, value) text_store(field, sizeof(field), value)
