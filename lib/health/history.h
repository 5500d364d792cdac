/* SPDX-License-Identifier: MIT */
/* What is remembered of the node. Times are in wall time, and move when the clock steps. */
#pragma once

#include "lib/health/baseline.h"

enum {
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR
};

/* How far each counter rose between two samples. */
struct rise {
	int64_t since, until;
	uint64_t by[COUNTER_COUNT];
};

struct port_history {
	const char *name, *pci;
	bool was_active;     /* in this boot */
	int firmware_errors; /* in a row, on reading its state */
	int64_t sampled;
	uint64_t counters[COUNTER_COUNT];
	struct {
		ARRAY_OF(struct rise);
	} rises;
};

/* When something was seen, on both clocks. */
struct moment {
	int64_t time;
	double uptime; /* or 0 */
};

/* Zeroed, it is empty. All but the baseline holds for one boot. */
struct history {
	const char *boot_id;
	struct moment last_run;
	struct {
		ARRAY_OF(struct port_history);
	} ports;
	struct card_events card_events; /* kept, since the log's ring forgets */
	double log_forgotten;		/* the uptime up to which the log no longer counts */
	int timeouts;			/* in a row */
	int64_t healthy_at;		/* the last verdict with nothing critical */
	int64_t flapped_at;		/* when a new flap was last seen */
	int64_t resumed_at; /* when an administrator was last found to have resumed the node */

	struct baseline baseline;
	/* The gate's notes on BaselineDir. */
	const char *node_name; /* of its file */
	const char *baseline_read_from;
	bool baseline_unsaved;
	const char *baseline_problem;

	/* The last verdict, and when it was reached, in clock_now's terms. */
	struct findings findings;
	double finished;
	double read_at; /* when its reading of the node began; 0 if there was none */
};

/* What the drain step may change in a history. */
struct amendment {
	const struct tag *inherited; /* what Slurm had, for a new baseline; it may be empty */
	struct waivers waivers;
	bool resumed;
	bool restarts_counters;
	bool forgives_flaps;
	int64_t forgiven_since;
};

/* How far the wall clock was set since then, in the same boot. */
int64_t clock_step(struct moment then, const struct node_facts *now);
/* Moves a time by that much, unless it is 0. */
void clock_shift(int64_t *time, int64_t step);

/* The history with this reading of the node added. */
struct history history_advance(struct arena *arena, const struct history *earlier,
			       const struct config *config, const struct node *node);
/* The same for a probe that told nothing but the boot and the time. */
struct history history_skip(struct arena *arena, const struct history *earlier,
			    const struct node *node, bool timed_out);
/* check --forget */
struct history history_forgotten(struct arena *arena, const struct history *earlier,
				 const struct config *config, const struct node *node);
void history_amend(struct arena *arena, struct history *history, const struct amendment *amendment);

/* NULL if there is none. */
const struct port_history *history_of(const struct history *history, const char *port);
/* A rise counts only if the sample before it lies within the window too. */
uint64_t history_rise(const struct port_history *port, enum counter counter, int64_t now,
		      int64_t window);
bool history_has_flaps(const struct history *history, int64_t since);
/* InfiniBand's counters stick at their maximum. */
bool counter_is_saturated(const struct port *port, enum counter counter);
