/* SPDX-License-Identifier: MIT */
/* Numbers in text. None has a sign or leading blanks, and none depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/arena.h"

struct numbers {
	ARRAY_OF(int);
};

/* These read a number at *cursor and step past it. They return -1 if there is none that fits. */
int number_scan(const char **cursor, unsigned base, uint64_t *value);
int number_scan_decimal(const char **cursor, double *value);

/* These take the whole text, and return -1 for anything else. A leading 0x means hexadecimal. */
int number_parse(const char *text, uint64_t *value);
int number_parse_int(const char *text, int most, int *value);
/* Bytes: "65536", "64K", "1.5G", "1GiB"; "unlimited" is UINT64_MAX. */
int number_parse_size(const char *text, uint64_t *bytes);
/* A list such as "0-3,8", of CPUs or GPUs, in its own order. Empty text is an empty list. */
int numbers_parse(struct arena *arena, const char *text, struct numbers *list);

/* The lesser of two figures, where 0 means unknown and is passed over. */
static inline double number_least_known(double a, double b)
{
	return a <= 0 || (b > 0 && b < a) ? b : a;
}

bool numbers_have(const struct numbers *list, int wanted);
/* "0-3,8" again. */
const char *numbers_format(struct arena *arena, const struct numbers *list);
/* "512 B", "8 MiB", "1.5 GiB", "unlimited". */
const char *number_format_size(struct arena *arena, uint64_t bytes);
