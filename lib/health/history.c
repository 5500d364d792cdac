/* SPDX-License-Identifier: MIT */
#include "lib/health/history.h"

/* Rises this close are kept as one, which bounds the file however often the prolog runs. */
enum {
	MERGE_SECONDS = 60
};

static uint64_t capped_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

bool counter_is_saturated(const struct port *port, enum counter counter)
{
#define AS_MAXIMUM(name, file, maximum) maximum,
	static const uint64_t maximum[] = { COUNTER_TABLE(AS_MAXIMUM) };

	return !*port->parent && port->counters[counter] == maximum[counter];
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
	for (int i = 0; i < COUNTER_COUNT; i++)
		last->by[i] = capped_sum(last->by[i], rise.by[i]);
}

static void add_rises(struct arena *arena, const struct port_history *earlier,
		      const struct port *port, struct port_history *current)
{
	struct rise latest = { .since = earlier->sampled };
	bool fell[COUNTER_COUNT], comparable[COUNTER_COUNT];

	for (int i = 0; i < COUNTER_COUNT; i++) {
		bool known = earlier->counters[i] != NO_COUNT && port->counters[i] != NO_COUNT;

		fell[i] = known && port->counters[i] < earlier->counters[i];
		comparable[i] = known && !fell[i];
		latest.by[i] = comparable[i] ? port->counters[i] - earlier->counters[i] : 0;
	}
	/* Pulling a cable makes errors too. They count only if the link surely stayed up. */
	if (latest.by[COUNTER_LINK_DOWNED] || !comparable[COUNTER_LINK_DOWNED] ||
	    counter_is_saturated(port, COUNTER_LINK_DOWNED))
		latest.by[COUNTER_INTEGRITY] = latest.by[COUNTER_OVERRUN] = 0;

	FOR_EACH (old, &earlier->rises) {
		struct rise rise = *old;

		for (int i = 0; i < COUNTER_COUNT; i++)
			rise.by[i] = fell[i] ? 0 : rise.by[i];
		keep_rise(arena, current, rise, current->sampled);
	}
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

static struct port_history advance_port(struct arena *arena, const struct history *history,
					const struct node *node, const struct port *port)
{
	struct port_history current = { .name = port->name,
					.pci = port->pci.address,
					.is_virtual_function = port->is_virtual_function,
					.was_active = port_is_active(port),
					.best_rate = port->rate,
					.sampled = node->facts.time };

	memcpy(current.counters, port->counters, sizeof(current.counters));
	FOR_EACH (earlier, &history->ports) {
		/* The first test only saves time. */
		if ((!text_is(earlier->name, port->name) && !is_at_same_place(earlier, port)) ||
		    port_now(node, earlier) != port)
			continue;
		current.was_active |= earlier->was_active;
		if (earlier->best_rate > current.best_rate)
			current.best_rate = earlier->best_rate;
		add_rises(arena, earlier, port, &current);
		break;
	}
	return current;
}

/* Virtual functions come and go by design, and so does a card that is handed to a guest. */
static bool is_missed(const struct config *config, const struct node *node,
		      const struct port_history *known)
{
	if (port_now(node, known))
		return false;
	FOR_EACH (function, &node->passed_through)
		if (text_is(function->address, known->pci))
			return false;
	return known->was_active && !known->is_virtual_function &&
	       !absent_port_matches(known->name, known->pci, &config->exclude_devices);
}

struct history history_skip(const struct history *earlier, const struct node *node, bool timed_out)
{
	struct history history =
		text_is(earlier->boot_id, node->facts.boot_id) ? *earlier : (struct history){ 0 };

	history.boot_id = node->facts.boot_id;
	history.timeouts += timed_out;
	return history;
}

struct history history_advance(struct arena *arena, const struct history *earlier,
			       const struct config *config, const struct node *node)
{
	struct history kept = history_skip(earlier, node, false);
	struct history history = { .boot_id = kept.boot_id, .healthy_at = kept.healthy_at };

	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			PUSH(arena, &history.ports, advance_port(arena, &kept, node, port));
	FOR_EACH (known, &kept.ports)
		if (is_missed(config, node, known))
			PUSH(arena, &history.ports, *known);
	return history;
}
