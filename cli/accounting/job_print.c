/* SPDX-License-Identifier: MIT */
#include "cli/accounting/job_print.h"

#include "cli/document.h"
#include "cli/output.h"
#include "cli/status/hostlist.h"

enum {
	QUIET_RUNS_MAX = 10 /* with more runs, those with nothing to say are left out */
};

static void print_line(struct arena *arena, enum severity severity, const char *label,
		       const char *text)
{
	output_line(stdout, 4,
		    text_format(arena, "  %s: %s",
				output_paint(arena, output_colour_of(severity), label),
				text_printable(arena, text)));
}

static const char *cable_words(struct arena *arena, const char *cable)
{
	return cable ? text_format(arena, CABLE_TO "%s", cable) : "";
}

/* It is known only to lie between two checks. */
static const char *time_words(struct arena *arena, const struct incident *incident)
{
	const char *at = output_time(arena, incident->at);

	if (!incident->after || incident->after >= incident->at)
		return text_format(arena, "at %s", at);
	return text_format(arena, "between %s and %s", output_time(arena, incident->after), at);
}

static void print_incident(struct arena *arena, const struct incident *incident)
{
	print_line(arena, incident->severity, severity_name(incident->severity),
		   text_format(arena, "%s %s%s%s, %s: %s%s", incident->id, incident->node,
			       incident->port ? " " : "", incident->port ? incident->port : "",
			       time_words(arena, incident),
			       incident->detail ? incident->detail : "",
			       cable_words(arena, incident->cable)));
}

static void print_drain(struct arena *arena, const struct run_drain *drain)
{
	const struct drain_row *row = drain->row;

	print_line(
		arena, drain->severity, drain->severity ? severity_name(drain->severity) : "later",
		text_format(arena, "%s was drained at %s%s, for %s %s%s", row->node,
			    output_time(arena, row->start),
			    drain->severity && drain->is_later ? ", just after the job" : "",
			    finding_name(row->id), row->subject, cable_words(arena, row->cable)));
}

static void print_run(struct arena *arena, const struct run_answer *run, bool prints_doubt)
{
	const struct job_row *row = &run->row;
	struct text head = { 0 };

	text_add(arena, &head, "job %s of %s", row->name, row->user);
	if (run->runs > 1)
		text_add(arena, &head, ", run %zu of %zu", run->number, run->runs);
	text_add(arena, &head, ": %s", row->state);
	if (row->start && *row->nodes)
		text_add(arena, &head, ", on %s from %s", row->nodes,
			 output_time(arena, row->start));
	if (row->start && *row->nodes && row->end)
		text_add(arena, &head, " to %s", output_time(arena, row->end));
	output_line(stdout, 4, text_printable(arena, head.at));
	FOR_EACH (incident, &run->incidents)
		print_incident(arena, incident);
	if (run->is_capped)
		print_line(arena, SEVERITY_INFO, "note", CAPPED_NOTE);
	FOR_EACH (drain, &run->drains)
		print_drain(arena, drain);
	if (run->doubt && prints_doubt)
		print_line(arena, SEVERITY_INFO, "not known", run->doubt);
}

static const char *answer_of(struct arena *arena, const struct inquiry *inquiry)
{
	const char *nodes = hostlist_fold(arena, &inquiry->bad_nodes);

	if (inquiry->worst == SEVERITY_CRITICAL && *nodes)
		return text_format(
			arena,
			"a network fault was seen on %s; run the job again with --exclude=%s",
			nodes, nodes);
	if (*nodes)
		return text_format(
			arena,
			"network trouble was seen on %s, which may have slowed or failed "
			"the job; --exclude=%s avoids it",
			nodes, nodes);
	if (inquiry->worst)
		return "the job ran over Ethernet; its output has a warning with the remedy";
	if (inquiry->doubt)
		return text_format(arena, "it is not known whether the network failed this job: %s",
				   inquiry->doubt);
	return "no network fault was seen";
}

void job_print_answer(struct arena *arena, const struct inquiry *inquiry)
{
	size_t left_out = 0;

	FOR_EACH (run, inquiry) {
		if (inquiry->count > QUIET_RUNS_MAX && !run->incidents.count && !run->drains.count)
			left_out++;
		else
			print_run(arena, run, inquiry->count > 1 || inquiry->worst);
	}
	if (left_out)
		printf("%zu of its %zu runs and tasks have no record, and are not listed\n",
		       left_out, inquiry->count);
	output_line(stdout, 0,
		    output_paint(arena, BOLD, text_printable(arena, answer_of(arena, inquiry))));
}

void job_print_list(struct arena *arena, const struct inquiry *inquiry)
{
	struct table table = table_start(
		arena, WORDS("JOB", "USER", "TIME", "FINDING", "NODE", "PORT", "CABLE"));

	FOR_EACH (run, inquiry) {
		FOR_EACH (incident, &run->incidents) {
			table_add(arena, &table, PLAIN, run->row.name);
			table_add(arena, &table, PLAIN, run->row.user);
			table_add(arena, &table, PLAIN, output_time(arena, incident->at));
			table_add(arena, &table, output_colour_of(incident->severity),
				  incident->id);
			table_add(arena, &table, PLAIN, incident->node);
			table_add(arena, &table, PLAIN, incident->port ? incident->port : "-");
			table_add(arena, &table, PLAIN, incident->cable ? incident->cable : "-");
		}
	}
	if (table.count > table.columns)
		table_print(arena, &table);
}

static void add_incident(struct json list, const struct incident *incident)
{
	struct json entry = json_add_object(list, NULL);

	json_add_text(entry, "id", incident->id);
	json_add_text(entry, "severity", severity_name(incident->severity));
	json_add_text(entry, "node", incident->node);
	json_add_text(entry, "port", incident->port);
	json_add_text(entry, "cable", incident->cable);
	json_add_text(entry, "message", incident->detail);
	json_add_time(entry, "after", incident->after);
	json_add_time(entry, "time", incident->at);
}

static void add_drain(struct json list, const struct run_drain *drain)
{
	struct json entry = json_add_object(list, NULL);

	json_add_text(entry, "id", finding_name(drain->row->id));
	json_add_text(entry, "severity", severity_name(drain->severity));
	json_add_text(entry, "node", drain->row->node);
	json_add_text(entry, "port", drain->row->subject);
	json_add_text(entry, "cable", drain->row->cable);
	json_add_time(entry, "time", drain->row->start);
	json_add_truth(entry, "later", drain->is_later);
}

void job_print_json(struct arena *arena, const struct inquiry *inquiry)
{
	struct json document = json_document(arena);

	json_add_text(document, "status",
		      !inquiry->worst && inquiry->doubt ? "unknown"
							: severity_status(inquiry->worst));
	json_add_text(document, "unknown", inquiry->doubt);
	json_add_text(document, "bad_nodes", hostlist_fold(arena, &inquiry->bad_nodes));
	json_add_truth(document, "capped", inquiry->is_capped);

	struct json runs = json_add_array(document, "runs");
	FOR_EACH (run, inquiry) {
		struct json entry = json_add_object(runs, NULL);

		json_add_text(entry, "job", run->row.name);
		json_add_text(entry, "user", run->row.user);
		json_add_text(entry, "state", run->row.state);
		json_add_text(entry, "nodes", run->row.nodes);
		json_add_time(entry, "start", run->row.start);
		json_add_time(entry, "end", run->row.end);
		json_add_text(entry, "unknown", run->doubt);

		struct json list = json_add_array(entry, "incidents");
		FOR_EACH (incident, &run->incidents)
			add_incident(list, incident);
		list = json_add_array(entry, "drains");
		FOR_EACH (drain, &run->drains)
			add_drain(list, drain);
	}
	json_print(document);
}
