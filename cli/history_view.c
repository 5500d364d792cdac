/* SPDX-License-Identifier: MIT */
#include "cli/history_view.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "cli/output.h"

/* Local, as Slurm prints it. */
static const char *time_text(struct arena *arena, int64_t seconds)
{
	char text[32];
	struct tm parts;

	if (!seconds || !localtime_r(&(time_t){ seconds }, &parts) ||
	    !strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &parts))
		return "an unknown time";
	return text_format(arena, "%s", text);
}

static const char *awaited(struct arena *arena, const struct drains *drains)
{
	if (drains->waits == WAITS_FOR_TIME)
		return text_format(arena, "it returns by itself, at the first check after %s",
				   time_text(arena, drains->returns_at));
	if (drains->waits == WAITS_FOR_ADMINISTRATOR || drains->held)
		return text_format(
			arena, "it waits for %san administrator%s: scontrol update State=RESUME",
			drains->waits == WAITS_FOR_REPAIR ? "repair, and then for " : "",
			drains->held ? ", after its third drain in a day" : "");
	return "it waits for repair";
}

void hold_print(struct arena *arena, const struct drains *drains)
{
	if (drains->waits)
		output_line(stdout, 2,
			    text_format(arena, "drained by slurm-ib since %s; %s",
					time_text(arena, drains->since), awaited(arena, drains)));
	else if (drains->capped_until)
		output_line(stdout, 2, "not drained: MaxDrained keeps it in service");
}

void hold_add_json(struct json document, const struct drains *drains)
{
	json_add_truth(document, "drained", drains->waits);
	json_add_time(document, "drained_since", drains->waits ? drains->since : 0);
	json_add_text(document, "waits", drains->waits ? wait_names[drains->waits] : NULL);
	json_add_time(document, "returns_at",
		      drains->waits == WAITS_FOR_TIME ? drains->returns_at : 0);
	json_add_truth(document, "capped", drains->capped_until);
}

struct flap {
	const char *port;
	const struct rise *rise;
};

struct flaps {
	ARRAY_OF(struct flap);
};

static struct flaps flaps_of(struct arena *arena, const struct history *history)
{
	struct flaps flaps = { 0 };

	FOR_EACH (port, &history->ports)
		FOR_EACH (rise, &port->rises)
			if (rise->by[COUNTER_LINK_DOWNED])
				PUSH(arena, &flaps, ((struct flap){ port->name, rise }));
	return flaps;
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

static void print_baseline(struct arena *arena, const struct baseline *baseline)
{
	print_heading(arena, "Baseline",
		      baseline->ports.count || baseline->accepted || inherited_shape(baseline));
	FOR_EACH (port, &baseline->ports)
		print_entry(arena, "%s  %g Gb/s%s  since %s", port->name, port->rate,
			    port->path[PCIE_WIDTH] > 0
				    ? text_format(arena, "  PCIe x%g %g GT/s",
						  port->path[PCIE_WIDTH], port->path[PCIE_SPEED])
				    : "",
			    time_text(arena, port->since));
	if (inherited_shape(baseline))
		print_entry(arena, "%s, as Slurm had it from an earlier boot",
			    inherited_shape(baseline));
	if (baseline->accepted)
		print_entry(arena, "accepted by check --forget at %s",
			    time_text(arena, baseline->accepted));
}

void history_print(struct arena *arena, const struct history *history, const struct drains *drains)
{
	struct flaps flaps = flaps_of(arena, history);

	putchar('\n');
	print_baseline(arena, &history->baseline);
	print_heading(arena, "Waived by a resume", history->baseline.waivers.count);
	FOR_EACH (waiver, &history->baseline.waivers)
		print_entry(arena, "%s %s  since %s", waiver->id, waiver->subject,
			    time_text(arena, waiver->since));
	print_heading(arena, "Flaps", flaps.count);
	FOR_EACH (flap, &flaps)
		print_entry(arena, "%s  %" PRIu64 " between %s and %s", flap->port,
			    flap->rise->by[COUNTER_LINK_DOWNED],
			    time_text(arena, flap->rise->since),
			    time_text(arena, flap->rise->until));
	print_heading(arena, "Drains of the last day", drains->past.count);
	FOR_EACH (drain, &drains->past)
		print_entry(arena, "%s  at %s%s", drain->id ? drain->id : "a drain",
			    time_text(arena, drain->at),
			    drain->shared ? ", with other nodes, so it does not count" : "");
}

static void add_baseline(struct json parent, const struct baseline *baseline)
{
	struct json object = json_add_object(parent, "baseline");
	struct json ports = json_add_array(object, "ports");

	FOR_EACH (port, &baseline->ports) {
		struct json entry = json_add_object(ports, NULL);

		json_add_text(entry, "name", port->name);
		json_add_text(entry, "pci", port->pci);
		json_add_known(entry, "rate", port->rate);
		json_add_known(entry, "pcie_width", port->path[PCIE_WIDTH]);
		json_add_known(entry, "pcie_speed", port->path[PCIE_SPEED]);
		json_add_time(entry, "since", port->since);
	}
	json_add_text(object, "inherited_shape", inherited_shape(baseline));
	json_add_time(object, "accepted", baseline->accepted);
}

void history_add_json(struct json document, const struct history *history,
		      const struct drains *drains)
{
	struct json object = json_add_object(document, "history"), list, entry;
	struct flaps flaps = flaps_of(document.arena, history);

	add_baseline(object, &history->baseline);
	list = json_add_array(object, "waivers");
	FOR_EACH (waiver, &history->baseline.waivers) {
		entry = json_add_object(list, NULL);
		json_add_text(entry, "id", waiver->id);
		json_add_text(entry, "subject", waiver->subject);
		json_add_time(entry, "since", waiver->since);
	}
	list = json_add_array(object, "flaps");
	FOR_EACH (flap, &flaps) {
		entry = json_add_object(list, NULL);
		json_add_text(entry, "port", flap->port);
		json_add_count(entry, "count", flap->rise->by[COUNTER_LINK_DOWNED]);
		json_add_time(entry, "since", flap->rise->since);
		json_add_time(entry, "until", flap->rise->until);
	}
	list = json_add_array(object, "drains");
	FOR_EACH (drain, &drains->past) {
		entry = json_add_object(list, NULL);
		json_add_text(entry, "id", drain->id);
		json_add_time(entry, "at", drain->at);
		json_add_truth(entry, "shared", drain->shared);
	}
}
