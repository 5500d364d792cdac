/* SPDX-License-Identifier: MIT */
#include "lib/health/history.h"

#include <sys/param.h>

#include "lib/health/baseline_tag.h"
#include "lib/model/card_events.h"

bool counter_is_saturated(const struct port *port, enum counter counter)
{
#define AS_MAXIMUM(name, file, maximum) maximum,
	static const uint64_t maximum[] = { COUNTER_TABLE(AS_MAXIMUM) };

	if (counter == COUNTER_LINK_DOWNED && port_counts_flaps_by_carrier(port))
		return false;
	return !*port->parent && maximum[counter] && port->counters[counter] == maximum[counter];
}

const struct port_history *history_of(const struct history *history, const char *port)
{
	FOR_EACH (each, &history->ports)
		if (text_is(each->name, port))
			return each;
	return NULL;
}

/* A counter that fell was reset. What it had shown before still counts. */
struct rise history_rise(const struct port_history *past, const struct port *port, int64_t now)
{
	struct rise rise = { .since = past->sampled, .until = now };
	bool comparable[COUNTER_COUNT];

	for (enum counter i = 0; i < COUNTER_COUNT; i++) {
		comparable[i] =
			port->counters[i] != NO_COUNT && port->counters[i] >= past->counters[i];
		rise.by[i] = comparable[i] ? port->counters[i] - past->counters[i] : 0;
	}
	if (port_counts_flaps_by_carrier(port)) {
		comparable[COUNTER_LINK_DOWNED] = comparable[COUNTER_CARRIER_DOWN];
		rise.by[COUNTER_LINK_DOWNED] =
			MAX(rise.by[COUNTER_LINK_DOWNED], rise.by[COUNTER_CARRIER_DOWN]);
	}
	rise.by[COUNTER_CARRIER_DOWN] = 0;
	/* Pulling a cable makes errors too. They count only if the link surely stayed up. */
	if (rise.by[COUNTER_LINK_DOWNED] || !comparable[COUNTER_LINK_DOWNED] ||
	    counter_is_saturated(port, COUNTER_LINK_DOWNED))
		rise.by[COUNTER_INTEGRITY] = rise.by[COUNTER_OVERRUN] = 0;
	if (rise.by[COUNTER_LINK_DOWNED])
		rise.by[COUNTER_RECEIVE] = rise.by[COUNTER_RECOVERY] = 0;
	return rise;
}

static void add_rise(struct arena *arena, struct port_history *past, const struct port *port,
		     int64_t now)
{
	bool is_stuck = false;

	for (enum counter i = 0; i < COUNTER_COUNT; i++)
		is_stuck |= counter_is_saturated(port, i) &&
			    (past->saturated ||
			     (port->counters[i] > past->counters[i] && now - past->sampled <= DAY));
	past->saturated = is_stuck;
	rises_add(arena, &past->rises, history_rise(past, port, now), now);
}

static bool is_at(const struct port_history *past, const char *pci, const char *name)
{
	return *pci && text_is(past->pci, pci) &&
	       text_is(strrchr(past->name, ':'), strrchr(name, ':'));
}

/* udev may rename a device, and cards may swap names. NULL if the port is gone. */
static const struct port *port_now(const struct node *node, const struct port_history *past)
{
	FOR_EACH (port, &node->ports)
		if (port->is_adapter && is_at(past, port->pci.address, port->name))
			return port;
	return node_port(node, past->name);
}

static void sample(struct arena *arena, struct port_history *past, const struct port *port,
		   bool is_new_reading, int64_t now)
{
	if (past->sampled)
		add_rise(arena, past, port, now);
	past->name = port->name;
	past->pci = port->pci.address;
	past->was_active |= port_is_active(port);
	past->firmware_errors = port->firmware_error ? past->firmware_errors + is_new_reading : 0;
	past->sampled = now;
	memcpy(past->counters, port->counters, sizeof(past->counters));
}

static struct port_history aged(struct arena *arena, const struct port_history *earlier,
				int64_t now)
{
	struct port_history past = *earlier;

	past.rises = (struct rises){ 0 };
	FOR_EACH (rise, &earlier->rises)
		rises_add(arena, &past.rises, *rise, now);
	return past;
}

static void sample_ports(struct arena *arena, struct history *history,
			 const struct history *earlier, const struct node *node)
{
	bool *is_sampled = arena_alloc(arena, earlier->ports.count + 1, sizeof(*is_sampled));

	FOR_EACH (port, &node->ports) {
		const struct port_history *found = NULL;

		if (!port_is_candidate(port))
			continue;
		/* Its place counts for more than its name. */
		FOR_EACH (old, &earlier->ports)
			if (is_at(old, port->pci.address, port->name) ||
			    (!found && text_is(old->name, port->name) &&
			     port_now(node, old) == port))
				found = old;

		struct port_history past =
			found ? aged(arena, found, history->now) : (struct port_history){ 0 };
		if (found)
			is_sampled[found - earlier->ports.at] = true;
		sample(arena, &past, port, history->read_at != earlier->read_at, history->now);
		PUSH(arena, &history->ports, past);
	}
	FOR_EACH (old, &earlier->ports) {
		bool is_missed = old->rises.count;

		FOR_EACH (known, &history->baseline.ports)
			is_missed |= !known->now && text_is(known->name, old->name);
		if (is_missed && !is_sampled[old - earlier->ports.at] &&
		    !history_of(history, old->name))
			PUSH(arena, &history->ports, aged(arena, old, history->now));
	}
}

/* The log's clock drifts, so a line that is new since the last check is dated by this one. */
static void add_new_events(struct arena *arena, struct history *history,
			   const struct history *earlier, const struct node *node)
{
	history->card_events = (struct card_events){ 0 };
	FOR_EACH (old, &earlier->card_events)
		PUSH(arena, &history->card_events, *old);
	if (!history->log_next && !node->facts.log_denied && !*node->facts.omission)
		history->log_next = 1;
	FOR_EACH (each, &node->card_events) {
		struct card_event event = *each;

		if (event.sequence < earlier->log_next)
			continue;
		history->log_next = event.sequence + 1;
		if (earlier->log_next || event.uptime > node->facts.uptime)
			event.dated = node->facts.uptime;
		if (event.uptime > earlier->log_forgotten || earlier->log_forgotten <= 0)
			card_events_add(arena, &history->card_events, &event);
	}
}

struct history history_advance(struct arena *arena, const struct history *earlier,
			       const struct config *config, const struct reading *reading)
{
	const struct node *node = reading->node;
	struct history history = *earlier;

	if (!history.epoch && node->facts.uptime > 0 &&
	    node->facts.time > (int64_t)node->facts.uptime)
		history.epoch = node->facts.time - (int64_t)node->facts.uptime;
	history.now = history_time(history.epoch, &node->facts);
	history.first_run = history.first_run ? history.first_run : history.now;
	history.drains = drains_kept(arena, &earlier->drains, history.now);
	history.ports.count = history.ports.capacity = 0;
	if (!reading->was_read) {
		/* Runs that overlap have all met one stall. */
		if (reading->timed_out &&
		    (!history.timeouts ||
		     reading->ended >= history.timed_out_at + config_probe_seconds(config))) {
			history.timeouts++;
			history.timed_out_at = reading->ended;
		}
		FOR_EACH (old, &earlier->ports)
			PUSH(arena, &history.ports, aged(arena, old, history.now));
		return history;
	}
	history.timeouts = 0;
	history.read_at = reading->began;
	history.baseline = baseline_advance(arena, &earlier->baseline, config, node, history.now);
	add_new_events(arena, &history, earlier, node);
	sample_ports(arena, &history, earlier, node);
	return history;
}

void history_forget(struct arena *arena, struct history *history, const struct config *config,
		    const struct node *node)
{
	history->baseline = baseline_accept(arena, config, node, history->now);
	history->card_events.count = 0;
	FOR_EACH (port, &history->ports) {
		port->saturated = false;
		FOR_EACH (rise, &port->rises)
			rise->is_excused = true;
	}
}

static int64_t born(const struct baseline *baseline)
{
	int64_t first = INT64_MAX;

	FOR_EACH (known, &baseline->ports)
		if (known->since && known->since < first)
			first = known->since;
	return first;
}

bool history_lacks(struct arena *arena, const struct history *history, const struct history *saved,
		   const struct node *node)
{
	const struct baseline *own = &history->baseline, *other = &saved->baseline;
	bool is_new = !history->first_run || text_is(own->first_boot, history->boot_id) ||
		      (!own->origin && !own->cards.count && !own->ports.count);
	/* Ours may be from a file that an earlier boot left under the mount point. */
	bool is_stopgap = own->first_boot && !text_is(own->first_boot, other->first_boot) &&
			  (other->accepted || born(other) < born(own));

	return (is_new || is_stopgap) && !own->accepted &&
	       (other->ports.count || other->accepted) &&
	       (!history->first_run || !text_is(other->first_boot, history->boot_id)) &&
	       baseline_is_of(arena, other, node);
}

void history_adopt(struct arena *arena, struct history *history, const struct history *saved)
{
	struct history own = *history;

	history->baseline = saved->baseline;
	FOR_EACH (waiver, &own.baseline.waivers)
		waivers_add(arena, &history->baseline.waivers, *waiver);
	history->drains = drains_kept(arena, &saved->drains, 0);
	if (own.drains.count)
		drains_end(&history->drains, DRAIN_LIFTED);
	FOR_EACH (drain, &own.drains)
		PUSH(arena, &history->drains, *drain);

	history->ports.count = history->ports.capacity = 0;
	FOR_EACH (past, &saved->ports)
		PUSH(arena, &history->ports, *past);
	FOR_EACH (past, &own.ports) {
		struct port_history *same = NULL, merged = *past;

		FOR_EACH (old, &history->ports)
			if (!old->sampled && (*past->pci ? is_at(old, past->pci, past->name)
							 : text_is(old->name, past->name)))
				same = old;
		if (!same) {
			PUSH(arena, &history->ports, merged);
			continue;
		}
		merged.rises = (struct rises){ .at = same->rises.at, .count = same->rises.count };
		FOR_EACH (rise, &past->rises)
			PUSH(arena, &merged.rises, *rise);
		*same = merged;
	}
}
