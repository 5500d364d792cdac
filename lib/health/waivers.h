/* SPDX-License-Identifier: MIT */
/* The findings that an administrator has accepted by resuming the node. */
#pragma once

#include "lib/base/text.h"

/* The key of a waiver on a node that knows only the shape which Slurm had for it. */
#define SHAPE_WAIVER "shape"

struct waiver {
	const char *key; /* see struct finding */
	double level;
	const char *id, *subject;
	int64_t since;
};

struct waivers {
	ARRAY_OF(struct waiver);
};

/* "WHAT/CARD:PORT", which names a loss even after the port is renamed. */
const char *waiver_key(struct arena *arena, const char *what, uint64_t guid, const char *pci,
		       int number);
/* NULL if there is none. */
const struct waiver *waivers_find(const struct waivers *waivers, const char *key);
