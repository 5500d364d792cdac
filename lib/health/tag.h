/* SPDX-License-Identifier: MIT */
/*
 * What ends our drain reason and our comment, for programs: " [v1 shape=8x400 cards=1a2b3c4d]".
 * A node with no disk takes its baseline back from it. docs/formats.md has the keys.
 */
#pragma once

#include "lib/base/record.h"

enum {
	TAG_VERSION = 1,
	DIGEST_LENGTH = 4
};

/* What is absent is NULL or 0. */
struct tag {
	const char *shape;
	const char *compute;   /* the part of it that jobs use, where that is known */
	const char *cards;     /* a few characters for each of the cards' GUIDs */
	const char *selection; /* the same for the settings that say which ports count */
	bool accepted;	       /* by check --forget */
	const char *waivers;   /* "DIGEST@LEVEL,...", of their keys */
	double waived;	       /* the Gb/s in all that they leave */
};

extern const struct field tag_fields[];

struct tagged {
	int version;	    /* 0 if there is no tag */
	const char *before; /* the text up to the tag */
	const char *fields; /* for record_read; empty unless the version is TAG_VERSION */
	const char *after;
	bool has_sum;
	bool is_retyped; /* the text before the tag no longer has the tag's sum */
	struct tag tag;
};

const char *tag_digest(struct arena *arena, const char *text);
/* The words, and then the tag. "more" is further fields, as record_add_fields writes them. */
const char *tag_append(struct arena *arena, const char *words, const struct tag *tag,
		       const char *more);
struct tagged tag_read(struct arena *arena, const char *text);

/* Whether its node is past first sight, so that the like rails no longer count. */
static inline bool tag_is_settled(const struct tag *tag)
{
	return tag->accepted || tag->compute;
}
