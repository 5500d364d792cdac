/* SPDX-License-Identifier: MIT */
/* What is remembered of the node. Its times are steady times, which do not step. */
#pragma once

#include "lib/health/baseline.h"
#include "lib/health/wear.h"
#include "lib/model/selftest.h"

struct port_history {
	const char *name, *pci;
	struct rises rises;

	/* These hold for one boot. */
	bool was_active;
	bool saturated; /* a counter reached its maximum while we watched, and is still there */
	int firmware_errors; /* in a row, on reading its state */
	int64_t sampled;
	uint64_t counters[COUNTER_COUNT];
};

/* Zeroed, it is empty. The baseline, the rises and the drains outlive a reboot. */
struct history {
	const char *boot_id;
	int64_t epoch;			/* the date of the boot, as the first check saw it; or 0 */
	int64_t first_run, now;		/* of this boot's first check, and of the latest */
	double read_at;			/* when the latest reading began, in clock_now's terms */
	int timeouts;			/* in a row */
	double timed_out_at;		/* the last of those ended then, in clock_now's terms */
	int64_t healthy_at;		/* the last verdict with nothing critical */
	int64_t tested_at;		/* the last self-test that was tried */
	struct card_events card_events; /* kept, since the log's ring forgets */
	int64_t log_next;     /* the first sequence number that is new; 0 until the log was read */
	double log_forgotten; /* from a state file 2: the log's time at check --forget */
	struct {
		ARRAY_OF(struct port_history);
	} ports;
	struct past_drains drains;
	struct baseline baseline;
	struct findings findings; /* of the latest check */

	const char *node_name;	      /* of the file in BaselineDir */
	const char *baseline_problem; /* why that could not be read or written */
};

/* One reading of the node. */
struct reading {
	const struct node *node; /* unless it was read, it has only the boot and the time */
	bool was_read, timed_out;
	const char *problem;
	double began;		     /* in clock_now's terms */
	double ended;		     /* the same, if it timed out */
	const struct trials *trials; /* of a self-test in this run; NULL if none was tried */
};

/* The steady time: the date of the boot plus the uptime. Setting the clock does not move it. */
static inline int64_t history_time(int64_t epoch, const struct node_facts *now)
{
	return epoch && now->uptime > 0 ? epoch + (int64_t)now->uptime : now->time;
}

/* The history with this reading added. It shares no array that it may change with the earlier. */
struct history history_advance(struct arena *arena, const struct history *earlier,
			       const struct config *config, const struct reading *reading);
/* check --forget, on a history that has been advanced. Its wear stays, but no longer counts. */
void history_forget(struct arena *arena, struct history *history, const struct config *config,
		    const struct node *node);
/* Whether BaselineDir knows the node from an earlier boot, and this history does not. */
bool history_lacks(struct arena *arena, const struct history *history, const struct history *saved,
		   const struct node *node);
/* Takes the baseline and the wear of the saved one, whose times must be steady times. */
void history_adopt(struct arena *arena, struct history *history, const struct history *saved);

/* NULL if there is none. */
const struct port_history *history_of(const struct history *history, const char *port);
/* How far the port's counters have risen since they were last sampled. */
struct rise history_rise(const struct port_history *past, const struct port *port, int64_t now);
/* InfiniBand's counters stick at their maximum. */
bool counter_is_saturated(const struct port *port, enum counter counter);
