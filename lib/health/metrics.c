/* SPDX-License-Identifier: MIT */
#include "lib/health/metrics.h"

#include <inttypes.h>

static const double bytes_in_a_gigabit = 1e9 / 8;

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

static double state_of(const struct port *port)
{
	return port->state;
}

static double rate_of(const struct port *port)
{
	return port->rate * bytes_in_a_gigabit;
}

static void add_port_gauge(struct arena *arena, struct text *text, const struct node *node,
			   const char *name, const char *help, double (*value)(const struct port *))
{
	start_gauge(arena, text, name, help);
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			text_add(arena, text, "%s{device=\"%s\",port=\"%d\"} %.0f\n", name,
				 escaped(arena, port->device), port->number, value(port));
}

static void add_cables(struct arena *arena, struct text *text, const struct config *config,
		       const struct verdict *verdict)
{
	const struct node *node = verdict->reading->node;

	start_gauge(arena, text, "slurm_ib_port_cable",
		    "1 for the switch port that a port's cable leads to, or led to.");
	FOR_EACH (port, &node->ports) {
		struct cable cable = baseline_cable(&verdict->history.baseline, node, port->name);

		if (config->fabric && port_is_candidate(port) && cable.switch_guid)
			text_add(arena, text,
				 "slurm_ib_port_cable{device=\"%s\",port=\"%d\",switch=\"%s\","
				 "switch_port=\"%d\"} 1\n",
				 escaped(arena, port->device), port->number,
				 escaped(arena, cable_switch(arena, &cable)), cable.switch_port);
	}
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
}

const char *metrics_format(struct arena *arena, const struct config *config,
			   const struct verdict *verdict, const struct standing *standing,
			   double run_seconds)
{
	const struct node *node = verdict->reading->node;
	const struct findings *findings = &verdict->findings;
	struct text text = { 0 };

	add_gauge(arena, &text, "slurm_ib_health_status",
		  "The verdict: 0 ok, 1 warning, 2 critical.", findings_worst(findings));

	start_gauge(arena, &text, "slurm_ib_finding", "1 for each finding of the last run.");
	FOR_EACH (finding, findings)
		if (findings_find(findings, SEVERITY_INFO, finding->id, finding->subject) ==
		    finding)
			text_add(arena, &text,
				 "slurm_ib_finding{id=\"%s\",severity=\"%s\",subject=\"%s\"} 1\n",
				 finding_name(finding->id), severity_name(finding->severity),
				 escaped(arena, finding->subject));

	add_port_gauge(arena, &text, node, "slurm_ib_port_state",
		       "0 unknown, 1 DOWN, 2 INIT, 3 ARMED, 4 ACTIVE, 5 ACTIVE_DEFER.", state_of);
	add_port_gauge(arena, &text, node, "slurm_ib_port_rate_bytes_per_second",
		       "The rate of an active port; 0 for any other.", rate_of);
	add_cables(arena, &text, config, verdict);

	add_hold(arena, &text, standing);
	add_gauge(arena, &text, "slurm_ib_last_run_timestamp_seconds",
		  "When the node was last checked.", node->facts.time);
	start_gauge(arena, &text, "slurm_ib_last_run_duration_seconds", "How long that took.");
	text_add(arena, &text, "slurm_ib_last_run_duration_seconds %.6f\n", run_seconds);
	return text.at;
}
