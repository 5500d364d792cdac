/* SPDX-License-Identifier: MIT */
/* What this boot has shown of the node so far. Times are seconds since the epoch. */
#pragma once

#include "lib/model/node.h"

enum {
	HOUR = 3600,
	DAY = 24 * HOUR
};

/* How far each counter rose after the sample that was taken at since. */
struct rise {
	int64_t since;
	uint64_t by[COUNTER_COUNT];
};

struct port_history {
	const char *name, *pci;
	bool is_virtual_function;
	bool was_active;
	double best_rate;
	int64_t sampled;
	uint64_t counters[COUNTER_COUNT];
	struct {
		ARRAY_OF(struct rise);
	} rises;
};

/* Zeroed, it is empty. */
struct history {
	const char *boot_id;
	struct {
		ARRAY_OF(struct port_history);
	} ports;
	int timeouts;	    /* running */
	int64_t healthy_at; /* the last verdict with nothing critical */
	/* The last verdict, and when it was reached, in clock_now's terms. */
	struct findings findings;
	double finished;
};

/* The history with this reading of the node added. That of another boot is dropped. */
struct history history_advance(struct arena *arena, const struct history *earlier,
			       const struct config *config, const struct node *node);
/* The same for a probe that told nothing but the boot and the time. */
struct history history_skip(const struct history *earlier, const struct node *node, bool timed_out);

const struct port_history *history_of(const struct history *history, const char *port);
/* A rise counts only if the sample before it lies within the window too. */
uint64_t history_rise(const struct port_history *port, enum counter counter, int64_t now,
		      int64_t window);
/* InfiniBand's counters stick at their maximum. */
bool counter_is_saturated(const struct port *port, enum counter counter);
