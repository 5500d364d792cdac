/* SPDX-License-Identifier: MIT */
/* Thirty days of each port's flaps and errors, and of the node's drains. */
#pragma once

#include "lib/model/finding.h"
#include "lib/model/node.h"

/* How far the counters rose between two samples. It holds either flaps or errors. */
struct rise {
	int64_t since, until;
	uint64_t by[COUNTER_COUNT];
	bool is_excused; /* it is shown, but no longer counts */
};

struct rises {
	ARRAY_OF(struct rise);
};

/* Adds a rise that is no older than the others. Old ones are merged, which bounds the list. */
void rises_add(struct arena *arena, struct rises *rises, struct rise rise, int64_t now);
/* A rise counts only if the sample before it lies within the window too. */
uint64_t rises_sum(const struct rises *rises, enum counter counter, int64_t now, int64_t window);
/* The most in a minute, within the last hour. */
double rises_peak(const struct rises *rises, enum counter counter, int64_t now);
/* Whether it holds flaps that were seen after that time. */
bool rise_flapped_after(const struct rise *rise, int64_t time);

/* Why a healthy node does not return by itself. */
enum repeat {
	NO_REPEAT,
	THIRD_IN_A_DAY,
	SECOND_IN_A_WEEK, /* for one port's flaps or errors */
};

struct past_drain {
	int64_t at;
	const char *id, *subject;
	enum repeat repeat;
	bool is_further; /* the node was drained already, for the one before */
	bool shared;	 /* with other nodes, so the fabric's and not this node's */
	enum drain_end {
		DRAIN_LIFTED,
		DRAIN_RESUMED,
		DRAIN_IN_FORCE,
	} end;
};

/* The latest is last. */
struct past_drains {
	ARRAY_OF(struct past_drain);
};

/* A copy, less those that are too old or too many. */
struct past_drains drains_kept(struct arena *arena, const struct past_drains *drains, int64_t now);
/* Adds one in force, unless that is the last already. Returns it. */
struct past_drain *drains_add(struct arena *arena, struct past_drains *drains, enum finding_id id,
			      const char *subject, int64_t now);
/* The same for a reason's finding, and before it for each other port's flaps or errors. */
void drains_add_for(struct arena *arena, struct past_drains *drains,
		    const struct findings *findings, const struct finding *fault, int64_t now);
/* Notes that other nodes share the drain of this subject, which began no earlier than "since". */
void drains_share(struct arena *arena, struct past_drains *drains, enum finding_id id,
		  const char *subject, int64_t since);
void drains_end(struct past_drains *drains, enum drain_end end);

bool drains_are_in_force(const struct past_drains *drains);
/* Whether one in force is for this subject, or does not say. */
bool drains_may_name(const struct past_drains *drains, const char *subject);
/* Of those in force that are the node's own. */
enum repeat drains_repeat(const struct past_drains *drains);
/* The most outages within a day that a port of a shared drain in force has had; or 0. */
int drains_count_outages(const struct past_drains *drains);
