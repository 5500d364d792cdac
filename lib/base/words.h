/* SPDX-License-Identifier: MIT */
/* Splits a file in Slurm's style into lines of Key=Value words. */
#pragma once

#include <stdbool.h>

struct words {
	const char *at;
	int line;
	bool in_line;
	char value[16384];
};

/* The key and the value are valid until the next call. */
struct word {
	int line;
	char key[64];
	const char *value;
	const char *problem; /* with its remedy; NULL for a good word */
};

void words_start(struct words *words, const char *text);
/* Moves to the next line, past what is left of this one. Returns false at the end. */
bool words_next_line(struct words *words);
/* Returns false at the end of the line. */
bool words_next(struct words *words, struct word *word);
