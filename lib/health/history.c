/* SPDX-License-Identifier: MIT */
#include "lib/health/history.h"

/* Rises this close are kept as one, which bounds the file however often the prolog runs. */
enum {
	MERGE_SECONDS = 60,
	STEP_SECONDS = 2 /* less may be the time between reading the two clocks */
};

static uint64_t capped_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

bool counter_is_saturated(const struct port *port, enum counter counter)
{
#define AS_MAXIMUM(name, file, maximum) maximum,
	static const uint64_t maximum[] = { COUNTER_TABLE(AS_MAXIMUM) };

	return !*port->parent && maximum[counter] && port->counters[counter] == maximum[counter];
}

const struct port_history *history_of(const struct history *history, const char *port)
{
	FOR_EACH (each, &history->ports)
		if (text_is(each->name, port))
			return each;
	return NULL;
}

uint64_t history_rise(const struct port_history *port, enum counter counter, int64_t now,
		      int64_t window)
{
	uint64_t total = 0;

	FOR_EACH (rise, &port->rises)
		if (rise->since >= now - window)
			total = capped_sum(total, rise->by[counter]);
	return total;
}

/* Two checks may fall in one second, and rises may have been merged across that time. */
static bool came_since(const struct rise *rise, int64_t time)
{
	return rise->since >= time || rise->until > time;
}

bool history_has_flaps(const struct history *history, int64_t since)
{
	FOR_EACH (port, &history->ports)
		FOR_EACH (rise, &port->rises)
			if (came_since(rise, since) && rise->by[COUNTER_LINK_DOWNED])
				return true;
	return false;
}

/* With no uptime to compare with, only a step back shows. */
int64_t clock_step(struct moment then, const struct node_facts *now)
{
	int64_t step = now->time - then.time;

	if (!then.time)
		return 0;
	if (then.uptime <= 0 || now->uptime <= 0)
		return step < 0 ? step : 0;
	step -= (int64_t)(now->uptime - then.uptime);
	return now->time < then.time || step > STEP_SECONDS || step < -STEP_SECONDS ? step : 0;
}

void clock_shift(int64_t *time, int64_t step)
{
	if (*time)
		*time = *time + step > 0 ? *time + step : 1;
}

static void keep_rise(struct arena *arena, struct port_history *port, struct rise rise, int64_t now)
{
	int64_t window = rise.by[COUNTER_LINK_DOWNED] ? DAY : HOUR;
	struct rise *last = port->rises.count ? &port->rises.at[port->rises.count - 1] : NULL;
	bool any = false;

	for (int i = 0; i < COUNTER_COUNT; i++)
		any |= rise.by[i] > 0;
	if (!any || rise.since < now - window || rise.since > now)
		return;
	if (!last || rise.since - last->since >= MERGE_SECONDS) {
		PUSH(arena, &port->rises, rise);
		return;
	}
	last->until = rise.until;
	for (int i = 0; i < COUNTER_COUNT; i++)
		last->by[i] = capped_sum(last->by[i], rise.by[i]);
}

/* A counter that fell was reset. What it had shown before still counts. */
static void add_rises(struct arena *arena, const struct port_history *earlier,
		      const struct port *port, struct port_history *current)
{
	struct rise latest = { .since = earlier->sampled, .until = current->sampled };
	bool comparable[COUNTER_COUNT];

	for (int i = 0; i < COUNTER_COUNT; i++) {
		comparable[i] =
			port->counters[i] != NO_COUNT && port->counters[i] >= earlier->counters[i];
		latest.by[i] = comparable[i] ? port->counters[i] - earlier->counters[i] : 0;
	}
	/* Pulling a cable makes errors too. They count only if the link surely stayed up. */
	if (latest.by[COUNTER_LINK_DOWNED] || !comparable[COUNTER_LINK_DOWNED] ||
	    counter_is_saturated(port, COUNTER_LINK_DOWNED))
		latest.by[COUNTER_INTEGRITY] = latest.by[COUNTER_OVERRUN] = 0;
	if (latest.by[COUNTER_LINK_DOWNED])
		latest.by[COUNTER_RECEIVE] = latest.by[COUNTER_RECOVERY] = 0;

	FOR_EACH (old, &earlier->rises)
		keep_rise(arena, current, *old, current->sampled);
	keep_rise(arena, current, latest, current->sampled);
}

static bool is_at_same_place(const struct port_history *known, const struct port *port)
{
	return port->is_adapter && *known->pci && text_is(known->pci, port->pci.address) &&
	       text_is(strrchr(known->name, ':'), strrchr(port->name, ':'));
}

/* udev may rename a device, and cards may swap names. NULL if the port is gone. */
static const struct port *port_now(const struct node *node, const struct port_history *known)
{
	const struct port *named = node_port(node, known->name);

	if (named && is_at_same_place(known, named))
		return named;
	FOR_EACH (port, &node->ports)
		if (is_at_same_place(known, port))
			return port;
	return named;
}

static void advance_port(struct arena *arena, const struct history *kept, const struct node *node,
			 const struct port *port, struct history *history)
{
	struct port_history current = { .name = port->name,
					.pci = port->pci.address,
					.was_active = port_is_active(port),
					.firmware_errors = port->firmware_error,
					.sampled = node->facts.time };

	memcpy(current.counters, port->counters, sizeof(current.counters));
	FOR_EACH (earlier, &kept->ports) {
		/* The first test only saves time. */
		if ((!text_is(earlier->name, port->name) && !is_at_same_place(earlier, port)) ||
		    port_now(node, earlier) != port)
			continue;
		current.was_active |= earlier->was_active;
		current.firmware_errors += port->firmware_error ? earlier->firmware_errors : 0;
		add_rises(arena, earlier, port, &current);
		if (history_rise(&current, COUNTER_LINK_DOWNED, current.sampled, DAY) >
		    history_rise(earlier, COUNTER_LINK_DOWNED, current.sampled, DAY))
			history->flapped_at = current.sampled;
		break;
	}
	PUSH(arena, &history->ports, current);
}

static struct card_events merge_events(struct arena *arena, const struct history *kept,
				       const struct node *node)
{
	struct card_events events = { 0 };

	FOR_EACH (old, &kept->card_events) {
		bool superseded = false;

		FOR_EACH (event, &node->card_events)
			superseded |=
				event->kind == old->kind && text_is(event->address, old->address);
		if (!superseded)
			PUSH(arena, &events, *old);
	}
	FOR_EACH (event, &node->card_events)
		if (event->uptime > kept->log_forgotten || kept->log_forgotten <= 0)
			PUSH(arena, &events, *event);
	return events;
}

static struct port_history shifted(struct arena *arena, const struct port_history *earlier,
				   int64_t step)
{
	struct port_history port = *earlier;

	clock_shift(&port.sampled, step);
	port.rises.count = port.rises.capacity = 0;
	FOR_EACH (old, &earlier->rises) {
		struct rise rise = *old;

		clock_shift(&rise.since, step);
		clock_shift(&rise.until, step);
		PUSH(arena, &port.rises, rise);
	}
	return port;
}

struct history history_skip(struct arena *arena, const struct history *earlier,
			    const struct node *node, bool timed_out)
{
	static const struct history empty;
	const struct history *kept =
		text_is(earlier->boot_id, node->facts.boot_id) ? earlier : &empty;
	struct history history = *kept;
	int64_t step = clock_step(kept->last_run, &node->facts);

	history.boot_id = node->facts.boot_id;
	history.last_run = (struct moment){ node->facts.time, node->facts.uptime };
	history.timeouts += timed_out;
	clock_shift(&history.healthy_at, step);
	clock_shift(&history.flapped_at, step);
	clock_shift(&history.resumed_at, step);
	history.ports = empty.ports;
	FOR_EACH (port, &kept->ports)
		PUSH(arena, &history.ports, shifted(arena, port, step));
	return history;
}

struct history history_advance(struct arena *arena, const struct history *earlier,
			       const struct config *config, const struct node *node)
{
	struct history kept = history_skip(arena, earlier, node, false), history = kept;

	history.timeouts = 0;
	history.baseline = baseline_advance(arena, &kept.baseline, config, node);
	history.card_events = merge_events(arena, &kept, node);
	history.ports.count = history.ports.capacity = 0;
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			advance_port(arena, &kept, node, port, &history);
	FOR_EACH (known, &kept.ports) {
		bool is_missed = false;

		FOR_EACH (expected, &history.baseline.ports)
			is_missed |= !expected->now && text_is(expected->name, known->name);
		if (is_missed && !history_of(&history, known->name))
			PUSH(arena, &history.ports, *known);
	}
	return history;
}

struct history history_forgotten(struct arena *arena, const struct history *earlier,
				 const struct config *config, const struct node *node)
{
	struct history history = { .boot_id = node->facts.boot_id,
				   .baseline = baseline_accept(arena, config, node),
				   .node_name = earlier->node_name,
				   .baseline_read_from = config_baseline_dir(config),
				   .baseline_unsaved = true };

	FOR_EACH (event, &node->card_events)
		history.log_forgotten = event->uptime;
	return history;
}

void history_amend(struct arena *arena, struct history *history, const struct amendment *amendment)
{
	struct baseline *baseline = &history->baseline;
	struct waivers waivers = { 0 };

	if (amendment->inherited && baseline->origin == BASELINE_NEW) {
		baseline->inherited = *amendment->inherited;
		baseline->origin = baseline->inherited.shape ? BASELINE_INHERITED : BASELINE_OWN;
	}
	FOR_EACH (waiver, &baseline->waivers)
		if (!waivers_find(&amendment->waivers, waiver->key))
			PUSH(arena, &waivers, *waiver);
	FOR_EACH (waiver, &amendment->waivers)
		PUSH(arena, &waivers, *waiver);
	baseline->waivers = waivers;
	if (amendment->resumed)
		history->resumed_at = history->last_run.time;

	FOR_EACH (port, &history->ports) {
		if (amendment->restarts_counters)
			port->rises.count = 0;
		FOR_EACH (rise, &port->rises)
			if (amendment->forgives_flaps &&
			    came_since(rise, amendment->forgiven_since))
				rise->by[COUNTER_LINK_DOWNED] = 0;
	}
}
