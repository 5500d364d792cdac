/* SPDX-License-Identifier: MIT */
#include "lib/health/metrics.h"

#include <inttypes.h>

static const double bytes_in_a_gigabit = 1e9 / 8;

/*
 * Flaps and errors are gauges over these windows. A total would fall as old rises are dropped, and
 * Prometheus would take that for a reset.
 */
static const struct window {
	const char *name;
	int seconds;
} windows[] = { { "1h", HOUR }, { "30d", 30 * DAY } };

/* A port that the node has, or has lost. */
struct series {
	const char *labels; /* device and port */
	const char *cable;  /* further labels, or "" */
	const struct port *port;
	const struct port_history *past; /* or NULL */
	bool is_expected, is_compute;
};

struct all_series {
	ARRAY_OF(struct series);
};

static const char *escaped(struct arena *arena, const char *value)
{
	struct text label = { 0 };

	for (const char *at = text_printable(arena, value); *at; at++)
		text_add(arena, &label, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
	return text_string(&label);
}

static void start_gauge(struct arena *arena, struct text *text, const char *name, const char *help)
{
	text_add(arena, text, "# HELP %s %s\n# TYPE %s gauge\n", name, help, name);
}

static const char *port_labels(struct arena *arena, const char *device, int number)
{
	return text_format(arena, "device=\"%s\",port=\"%d\"", escaped(arena, device), number);
}

static const char *cable_labels(struct arena *arena, const struct config *config,
				struct cable cable)
{
	if (!config->fabric || !cable.switch_guid)
		return "";
	return text_format(arena, ",switch=\"%s\",switch_port=\"%d\"",
			   escaped(arena, cable_switch(arena, &cable)), cable.switch_port);
}

static struct series series_of_port(struct arena *arena, const struct config *config,
				    const struct verdict *verdict, const struct port *port)
{
	const struct known_port *known = baseline_of(&verdict->history.baseline, port);

	return (struct series){
		port_labels(arena, port->device, port->number),
		cable_labels(arena, config, known ? known_cable(known) : port->cable),
		port,
		history_of(&verdict->history, port->name),
		/* ib.conf may demand a port that has never been up. */
		.is_expected = (known && known_is_expected(known)) || port->state > PORT_DOWN ||
			       findings_find(&verdict->findings, SEVERITY_WARNING,
					     FINDING_PORT_DOWN, port->name),
		.is_compute = known && known->role == ROLE_COMPUTE,
	};
}

static bool is_taken(const struct all_series *all, const char *labels)
{
	FOR_EACH (series, all)
		if (text_is(series->labels, labels))
			return true;
	return false;
}

/* Prometheus refuses a series that comes twice, so a port whose name is taken goes by address. */
static void add_lost_port(struct arena *arena, struct all_series *all, const struct config *config,
			  const struct verdict *verdict, const struct known_port *known)
{
	static const struct port unknown_port;
	struct series series = {
		port_labels(arena, known_device(arena, known), known->number),
		cable_labels(arena, config, known_cable(known)),
		&unknown_port,
		history_of(&verdict->history, known->name),
		.is_expected = true,
		.is_compute = known->role == ROLE_COMPUTE,
	};

	if (is_taken(all, series.labels)) {
		series.labels = port_labels(arena, known->pci, known->number);
		series.past = NULL;
	}
	if (!is_taken(all, series.labels))
		PUSH(arena, all, series);
}

static struct all_series series_of_node(struct arena *arena, const struct config *config,
					const struct verdict *verdict)
{
	struct all_series all = { 0 };

	FOR_EACH (port, &verdict->reading->node->ports)
		if (port_is_candidate(port))
			PUSH(arena, &all, series_of_port(arena, config, verdict, port));
	FOR_EACH (known, &verdict->history.baseline.ports)
		if (known_is_expected(known) && !(known->now && port_is_candidate(known->now)))
			add_lost_port(arena, &all, config, verdict, known);
	return all;
}

static void add_ports(struct arena *arena, struct text *text, const struct all_series *all)
{
	start_gauge(arena, text, "slurm_ib_port_state",
		    "0 gone or unknown, 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE, 5 ACTIVE_DEFER.");
	FOR_EACH (each, all)
		text_add(arena, text, "slurm_ib_port_state{%s} %d\n", each->labels,
			 (int)each->port->state);
	start_gauge(arena, text, "slurm_ib_port_rate_bytes_per_second",
		    "The rate of an active port; 0 for any other.");
	FOR_EACH (each, all)
		text_add(arena, text, "slurm_ib_port_rate_bytes_per_second{%s} %.0f\n",
			 each->labels, each->port->rate * bytes_in_a_gigabit);
	start_gauge(arena, text, "slurm_ib_port_cable",
		    "1 for the switch port that a port's cable leads to, or led to.");
	FOR_EACH (each, all)
		if (*each->cable)
			text_add(arena, text, "slurm_ib_port_cable{%s%s} 1\n", each->labels,
				 each->cable);
	start_gauge(arena, text, "slurm_ib_port_expected",
		    "1 if the port has a link or should have one; 0 for a spare port.");
	FOR_EACH (each, all)
		text_add(arena, text, "slurm_ib_port_expected{%s%s} %d\n", each->labels,
			 each->cable, each->is_expected);
	start_gauge(arena, text, "slurm_ib_port_compute", "1 for a compute port.");
	FOR_EACH (each, all)
		text_add(arena, text, "slurm_ib_port_compute{%s%s} %d\n", each->labels, each->cable,
			 each->is_compute);
}

static bool is_counting(const struct port *port, enum counter counter)
{
	return (port->counters[counter] != NO_COUNT ||
		(counter == COUNTER_LINK_DOWNED && port_counts_flaps_by_carrier(port))) &&
	       !counter_is_saturated(port, counter);
}

/* A counter that is absent or saturated gives no sample of 0, which would call the link clean. */
static void add_rises(struct arena *arena, struct text *text, const struct all_series *all,
		      const char *start, enum counter counter, int64_t now)
{
	FOR_EACH (each, all) {
		for (size_t i = 0; i < LENGTH(windows); i++) {
			uint64_t sum = each->past ? rises_sum(&each->past->rises, counter, now,
							      windows[i].seconds)
						  : 0;

			if (sum || (each->is_expected && is_counting(each->port, counter)))
				text_add(arena, text, "%s%s%s,window=\"%s\"} %" PRIu64 "\n", start,
					 each->labels, each->cable, windows[i].name, sum);
		}
	}
}

static void add_wear(struct arena *arena, struct text *text, const struct all_series *all,
		     int64_t now)
{
	start_gauge(arena, text, "slurm_ib_port_flaps",
		    "How often the link went down within the window.");
	add_rises(arena, text, all, "slurm_ib_port_flaps{", COUNTER_LINK_DOWNED, now);
	start_gauge(arena, text, "slurm_ib_port_errors",
		    "How far an error counter rose within the window.");
	for (enum counter i = COUNTER_INTEGRITY; i < COUNTER_AER; i++)
		add_rises(
			arena, text, all,
			text_format(arena, "slurm_ib_port_errors{counter=\"%s\",", counter_name(i)),
			i, now);
}

static void add_gauge(struct arena *arena, struct text *text, const char *name, const char *help,
		      int64_t value)
{
	start_gauge(arena, text, name, help);
	text_add(arena, text, "%s %" PRId64 "\n", name, value);
}

static void add_hold(struct arena *arena, struct text *text, const struct standing *standing)
{
	add_gauge(arena, text, "slurm_ib_drained", "1 if slurm-ib holds the node drained.",
		  standing->waits != WAITS_FOR_NOTHING);
	start_gauge(arena, text, "slurm_ib_drain_waiting",
		    "1 for what a node that slurm-ib holds is waiting for.");
	for (enum wait wait = WAITS_FOR_REPAIR; wait_names[wait]; wait++)
		text_add(arena, text, "slurm_ib_drain_waiting{for=\"%s\"} %d\n", wait_names[wait],
			 standing->waits == wait);
	add_gauge(arena, text, "slurm_ib_undrain_timestamp_seconds",
		  "When a node that waits for time is undrained; else 0.",
		  standing->waits == WAITS_FOR_TIME ? standing->returns_at : 0);
	add_gauge(arena, text, "slurm_ib_drain_capped",
		  "1 if MaxDrained keeps an unhealthy node in service.",
		  standing->capped_until > 0);
	add_gauge(arena, text, "slurm_ib_out_of_service",
		  "1 if somebody else had taken the node out of service when Slurm was last asked.",
		  standing->was_out);
}

const char *metrics_format(struct arena *arena, const struct config *config,
			   const struct verdict *verdict, const struct standing *standing,
			   double run_seconds)
{
	const struct node *node = verdict->reading->node;
	const struct findings *findings = &verdict->findings;
	struct all_series ports = series_of_node(arena, config, verdict);
	struct text text = { 0 };

	add_gauge(arena, &text, "slurm_ib_health_status",
		  "The verdict: 0 ok, 1 warning, 2 critical.", findings_worst(findings));

	start_gauge(arena, &text, "slurm_ib_finding", "1 for each finding of the last run.");
	FOR_EACH (finding, findings) {
		struct cable cable =
			baseline_cable(&verdict->history.baseline, node, finding->subject);

		if (findings_find(findings, SEVERITY_INFO, finding->id, finding->subject) ==
		    finding)
			text_add(arena, &text,
				 "slurm_ib_finding{id=\"%s\",severity=\"%s\",subject=\"%s\"%s} 1\n",
				 finding_name(finding->id), severity_name(finding->severity),
				 escaped(arena, finding->subject),
				 cable_labels(arena, config, cable));
	}

	add_ports(arena, &text, &ports);
	add_wear(arena, &text, &ports, verdict->history.now);
	add_hold(arena, &text, standing);
	add_gauge(arena, &text, "slurm_ib_last_run_timestamp_seconds",
		  "When the node was last checked.", node->facts.time);
	start_gauge(arena, &text, "slurm_ib_last_run_duration_seconds", "How long that took.");
	text_add(arena, &text, "slurm_ib_last_run_duration_seconds %.6f\n", run_seconds);
	return text.at;
}
