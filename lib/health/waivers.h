/* SPDX-License-Identifier: MIT */
/* Findings that are accepted, by a resume or as a change to the fleet. */
#pragma once

#include "lib/model/finding.h"

/* The key of the finding on a node that knows only the shape which Slurm had for it. */
#define SHAPE_KEY "shape"

struct waiver {
	const char *key; /* the finding's; or only its digest, if it came from a tag */
	double level;	 /* the least that is accepted */
	const char *id, *subject;
	int64_t since;
	bool is_fleets; /* most nodes of this shape have the finding */
};

struct waivers {
	ARRAY_OF(struct waiver);
};

/* "CARD:PORT", which names a port even after it is renamed. */
const char *waiver_port_id(struct arena *arena, uint64_t guid, const char *pci, int number);
/* The same for every way in which a port can be lost: "link". */
const char *waiver_kind(enum finding_id id);
/* "KIND/WHAT", where that is a port's id or another subject. */
const char *waiver_key(struct arena *arena, enum finding_id id, const char *what);

struct waiver waiver_of(const struct finding *finding, int64_t time);
bool waiver_has_key(struct arena *arena, const struct waiver *waiver, const char *key);
/* NULL if there is none. */
const struct waiver *waivers_find(struct arena *arena, const struct waivers *waivers,
				  const char *key);
/* It replaces any with the same key. */
void waivers_add(struct arena *arena, struct waivers *waivers, struct waiver waiver);

/* As in a tag: "DIGEST@LEVEL,...". NULL stands for none. */
const char *waivers_format(struct arena *arena, const struct waivers *waivers);
struct waivers waivers_parse(struct arena *arena, const char *text);
