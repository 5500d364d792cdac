/* SPDX-License-Identifier: MIT */
#include "cli/history_view.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/output.h"

static const char *steady_text(struct arena *arena, const struct verdict *verdict, int64_t time)
{
	return output_time(arena, verdict_wall_time(verdict, time));
}

static const char *awaited(struct arena *arena, const struct verdict *verdict,
			   const struct standing *standing)
{
	static const char *const repeats[] = { "", ", after its third drain in a day",
					       ", after a port's second drain in seven days" };
	enum repeat repeat = drains_repeat(&verdict->history.drains);

	if (standing->waits == WAITS_FOR_TIME)
		return text_format(arena, "it returns by itself, at the first check after %s",
				   steady_text(arena, verdict, standing->returns_at));
	if (standing->waits == WAITS_FOR_ADMINISTRATOR || repeat)
		return text_format(
			arena, "it waits for %san administrator%s: scontrol update State=RESUME",
			standing->waits == WAITS_FOR_REPAIR ? "repair, and then for " : "",
			repeats[repeat]);
	return "it waits for repair";
}

void hold_print(struct arena *arena, const struct verdict *verdict, const struct standing *standing)
{
	if (standing->waits)
		output_line(stdout, 2,
			    text_format(arena, "drained by slurm-ib since %s; %s",
					steady_text(arena, verdict, standing->hold.since),
					awaited(arena, verdict, standing)));
	else if (standing->capped_until)
		output_line(stdout, 2, "not drained: MaxDrained keeps it in service");
}

void hold_add_json(struct json document, const struct verdict *verdict,
		   const struct standing *standing)
{
	json_add_truth(document, "drained", standing->waits);
	json_add_time(document, "drained_since",
		      verdict_wall_time(verdict, standing->waits ? standing->hold.since : 0));
	json_add_text(document, "waits", standing->waits ? wait_names[standing->waits] : NULL);
	json_add_time(document, "returns_at",
		      verdict_wall_time(verdict, standing->waits == WAITS_FOR_TIME
							 ? standing->returns_at
							 : 0));
	json_add_truth(document, "capped", standing->capped_until);
}

/* One counter's part of a rise. */
struct event {
	const char *port;
	enum counter counter;
	const struct rise *rise;
};

struct events {
	ARRAY_OF(struct event);
};

static struct events events_of(struct arena *arena, const struct history *history, bool flaps)
{
	struct events events = { 0 };

	FOR_EACH (port, &history->ports)
		FOR_EACH (rise, &port->rises)
			for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
				if (rise->by[counter] && (counter == COUNTER_LINK_DOWNED) == flaps)
					PUSH(arena, &events,
					     ((struct event){ port->name, counter, rise }));
	return events;
}

static void print_heading(struct arena *arena, const char *heading, size_t count)
{
	printf("%s:%s\n", output_paint(arena, BOLD, heading), count ? "" : " none");
}

PRINTF(2) static void print_entry(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *entry = text_printable(arena, text_vformat(arena, format, arguments));
	va_end(arguments);
	output_line(stdout, 4, text_format(arena, "  %s", entry));
}

static const char *inherited_shape(const struct baseline *baseline)
{
	return baseline->origin == BASELINE_INHERITED ? baseline->inherited.shape : NULL;
}

static const char *const role_names[] = { NULL, "compute", "other" };

static void print_baseline(struct arena *arena, const struct baseline *baseline)
{
	bool any = baseline->accepted || inherited_shape(baseline);

	FOR_EACH (port, &baseline->ports)
		any |= port->is_expected;
	print_heading(arena, "Baseline", any);
	FOR_EACH (port, &baseline->ports) {
		struct text more = { 0 };

		if (port->path[PCIE_WIDTH] > 0)
			text_add(arena, &more, "  PCIe x%g %g GT/s", port->path[PCIE_WIDTH],
				 port->path[PCIE_SPEED]);
		text_add(arena, &more, "  %s",
			 port->is_seeded
				 ? "like the other rails"
				 : text_format(arena, "since %s", output_time(arena, port->since)));
		if (port->role)
			text_add(arena, &more, "  %s",
				 port->role == ROLE_COMPUTE ? "compute" : "not a compute port");
		if (port->is_expected)
			print_entry(arena, "%s  %g Gb/s%s", port->name, port->rate, more.at);
	}
	if (inherited_shape(baseline))
		print_entry(arena, "%s, read back from the node's comment or reason in Slurm",
			    inherited_shape(baseline));
	if (baseline->accepted)
		print_entry(arena, "accepted by check --forget at %s",
			    output_time(arena, baseline->accepted));
}

static void print_events(struct arena *arena, const struct verdict *verdict,
			 const struct history *history, bool flaps)
{
	struct events events = events_of(arena, history, flaps);

	print_heading(arena, flaps ? "Flaps" : "Errors", events.count);
	FOR_EACH (event, &events)
		print_entry(arena, "%s  %" PRIu64 "%s%s between %s and %s%s", event->port,
			    event->rise->by[event->counter], flaps ? "" : " ",
			    flaps ? "" : counter_name(event->counter),
			    steady_text(arena, verdict, event->rise->since),
			    steady_text(arena, verdict, event->rise->until),
			    event->rise->is_excused ? ", which do not count" : "");
}

void history_print(struct arena *arena, const struct verdict *verdict,
		   const struct history *history)
{
	putchar('\n');
	print_baseline(arena, &history->baseline);
	print_heading(arena, "Waived", history->baseline.waivers.count);
	FOR_EACH (waiver, &history->baseline.waivers)
		print_entry(arena, "%s %s  since %s, %s", *waiver->id ? waiver->id : "a finding of",
			    *waiver->id ? waiver->subject : "an earlier boot",
			    output_time(arena, waiver->since),
			    waiver->is_fleets ? "as most nodes have it" : "by a resume");
	print_events(arena, verdict, history, true);
	print_events(arena, verdict, history, false);
	print_heading(arena, "Drains", history->drains.count);
	FOR_EACH (drain, &history->drains)
		print_entry(arena, "%s%s%s  at %s%s", drain->id ? drain->id : "a drain",
			    drain->subject ? " " : "", drain->subject ? drain->subject : "",
			    steady_text(arena, verdict, drain->at),
			    drain->shared ? ", with other nodes, so it does not count" : "");
}

static void add_baseline(struct json parent, const struct baseline *baseline)
{
	struct json object = json_add_object(parent, "baseline");
	struct json ports = json_add_array(object, "ports");

	FOR_EACH (port, &baseline->ports) {
		if (!port->is_expected)
			continue;

		struct json entry = json_add_object(ports, NULL);
		json_add_text(entry, "name", port->name);
		json_add_text(entry, "pci", port->pci);
		json_add_text(entry, "role", role_names[port->role]);
		json_add_known(entry, "rate", port->rate);
		json_add_known(entry, "pcie_width", port->path[PCIE_WIDTH]);
		json_add_known(entry, "pcie_speed", port->path[PCIE_SPEED]);
		json_add_time(entry, "since", port->since);
	}
	json_add_text(object, "inherited_shape", inherited_shape(baseline));
	json_add_time(object, "accepted", baseline->accepted);
}

static void add_events(struct json list, const struct verdict *verdict,
		       const struct history *history, bool flaps)
{
	struct events events = events_of(list.arena, history, flaps);

	FOR_EACH (event, &events) {
		struct json entry = json_add_object(list, NULL);

		json_add_text(entry, "port", event->port);
		if (!flaps)
			json_add_text(entry, "counter", counter_name(event->counter));
		json_add_count(entry, "count", event->rise->by[event->counter]);
		json_add_time(entry, "since", verdict_wall_time(verdict, event->rise->since));
		json_add_time(entry, "until", verdict_wall_time(verdict, event->rise->until));
		json_add_truth(entry, "excused", event->rise->is_excused);
	}
}

void history_add_json(struct json document, const struct verdict *verdict,
		      const struct history *history)
{
	struct json object = json_add_object(document, "history"), list, entry;

	add_baseline(object, &history->baseline);
	list = json_add_array(object, "waivers");
	FOR_EACH (waiver, &history->baseline.waivers) {
		entry = json_add_object(list, NULL);
		json_add_text(entry, "id", waiver->id);
		json_add_text(entry, "subject", waiver->subject);
		json_add_time(entry, "since", waiver->since);
		json_add_truth(entry, "shared", waiver->is_fleets);
	}
	add_events(json_add_array(object, "flaps"), verdict, history, true);
	add_events(json_add_array(object, "errors"), verdict, history, false);
	list = json_add_array(object, "drains");
	FOR_EACH (drain, &history->drains) {
		entry = json_add_object(list, NULL);
		json_add_text(entry, "id", drain->id);
		json_add_text(entry, "subject", drain->subject);
		json_add_time(entry, "at", verdict_wall_time(verdict, drain->at));
		json_add_truth(entry, "shared", drain->shared);
	}
}
