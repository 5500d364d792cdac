/* SPDX-License-Identifier: MIT */
#include "lib/health/jobs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/health/rules.h"

enum {
	JOBS_MAX = 128, /* with no Epilog of ours, none is ever seen to end */
	INCIDENTS_MAX = 8,
	DETAIL_MAX = 160,
	SWITCH_SECONDS = 15 * MINUTE /* its counters are read more often than that */
};

/* One job, and the time between two checks. */
struct interval {
	struct arena *arena;
	const struct config *config;
	const struct history *earlier;
	const struct verdict *verdict;
	struct watched_job *job;
};

void job_add(struct arena *arena, struct watched_job *job, struct incident incident)
{
	incident.run = job->started;
	/* The remedy is the administrator's, and so is left out. */
	incident.detail = text_slice(arena, incident.detail,
				     MIN(strcspn(incident.detail, ";"), (size_t)DETAIL_MAX));

	struct incident *rival = NULL;
	FOR_EACH (other, &job->incidents)
		if (text_is(other->id, incident.id) &&
		    (!other->port || text_is(other->port, incident.port)))
			rival = other;
	if (!rival && job->incidents.count >= INCIDENTS_MAX)
		rival = &job->incidents.at[INCIDENTS_MAX - 1];
	if (rival && rival->severity >= incident.severity)
		return;
	if (rival)
		*rival = incident;
	else
		PUSH(arena, &job->incidents, incident);
	job->changes++;
}

const struct incident *job_lost_link(const struct watched_job *job)
{
	FOR_EACH (incident, &job->incidents) {
		enum finding_id id = finding_named(incident->id);

		if (incident->severity == SEVERITY_CRITICAL && incident->port &&
		    (id == FINDING_PORT_DOWN || id == FINDING_PORT_MISSING ||
		     id == FINDING_HCA_FAULT))
			return incident;
	}
	return NULL;
}

void job_add_doubt(struct arena *arena, struct watched_job *job, const struct verdict *verdict,
		   const char *why)
{
	job_add(arena, job,
		(struct incident){ finding_name(FINDING_PROBE_FAILED), SEVERITY_INFO, .detail = why,
				   .at = verdict->reading->node->facts.time });
}

static void add(const struct interval *in, enum severity severity, enum finding_id id,
		const char *port, const char *detail)
{
	const struct node *node = in->verdict->reading->node;
	struct cable cable = baseline_cable(&in->verdict->history.baseline, node, port);

	job_add(in->arena, in->job,
		(struct incident){
			finding_name(id), severity, .port = port,
			.cable = in->config->fabric ? cable_text(in->arena, &cable) : NULL,
			.detail = detail, .after = verdict_wall_time(in->verdict, in->earlier->now),
			.at = node->facts.time });
}

static void add_errors(const struct interval *in, const struct port *port, uint64_t count,
		       enum far_counter kind, const char *where)
{
	bool is_grave = findings_find(&in->verdict->findings, SEVERITY_CRITICAL,
				      FINDING_LINK_ERRORS, port->name);

	add(in, is_grave ? SEVERITY_CRITICAL : SEVERITY_WARNING, FINDING_LINK_ERRORS, port->name,
	    text_format(in->arena, "%" PRIu64 " %s%s", count, error_names[kind], where));
}

/* Only the errors since the job's start count. The node's own finding may rest on earlier ones. */
static void observe_errors(const struct interval *in, const struct port *port, struct rise rise)
{
	static const enum counter counters[FAR_COUNTERS] = { COUNTER_SYMBOL, COUNTER_RECEIVE,
							     COUNTER_RECOVERY, COUNTER_INTEGRITY,
							     COUNTER_OVERRUN };
	const struct history *history = &in->verdict->history;
	const struct port_history *now = history_of(history, port->name);
	const struct far_errors *far = &port->cable.errors;
	uint64_t symbols = now ? rises_sum(&now->rises, COUNTER_SYMBOL, history->now,
					   MIN(HOUR, history->now - in->job->since - 1))
			       : 0;

	for (enum far_counter kind = 0; kind < FAR_COUNTERS; kind++)
		if (rise.by[counters[kind]] >
		    (uint64_t)errors_allowed(kind, rise.until - rise.since))
			add_errors(in, port, rise.by[counters[kind]], kind, "");
	if (symbols > SYMBOL_ERRORS_AN_HOUR)
		add_errors(in, port, symbols, FAR_SYMBOL, " within an hour");
	if (far->excess && far->excess_at > in->job->since + SWITCH_SECONDS)
		add_errors(in, port, (uint64_t)far->excess, far->excess_of, " at the switch");
}

/* A card that has recovered since is only a warning for the node, but it has failed the job. */
static void observe_card(const struct interval *in, const struct known_port *known)
{
	FOR_EACH (event, &in->verdict->history.card_events)
		if (event->kind == CARD_FAULT && in->earlier->log_next &&
		    event->sequence >= in->earlier->log_next &&
		    (text_is(event->address, known->pci) ||
		     (known->now && text_is(event->address, known->now->physical))))
			add(in, SEVERITY_CRITICAL, FINDING_HCA_FAULT, known->name,
			    text_format(in->arena, "the kernel reported a fault of its card: %s",
					event->words));
}

static void observe_port(const struct interval *in, const struct known_port *known,
			 const struct known_port *before)
{
	const struct port_history *past = history_of(in->earlier, before->name);
	const struct port *port = known->now;
	struct rise rise = { 0 };

	if (port && past && past->sampled)
		rise = history_rise(past, port, in->verdict->history.now);
	observe_card(in, known);
	if (!port && before->active_since)
		add(in, SEVERITY_CRITICAL, FINDING_PORT_MISSING, known->name, "the port vanished");
	if (!port)
		return;
	if (rise.by[COUNTER_LINK_DOWNED] || (before->active_since && judge_is_inactive(port)))
		add(in, SEVERITY_CRITICAL, FINDING_PORT_DOWN, port->name,
		    port_is_active(port) ? "the link went down and came back"
					 : "the link went down");
	if (rise.by[COUNTER_FIRMWARE])
		add(in, SEVERITY_WARNING, FINDING_HCA_FAULT, port->name,
		    "its card reported a firmware error");
	observe_errors(in, port, rise);
}

/* Whatever else would drain the node. Flaps and errors may be from before the job. */
static void observe_findings(const struct interval *in, bool counts_wear)
{
	FOR_EACH (incident, &in->job->incidents)
		if (incident->severity == SEVERITY_CRITICAL)
			return;
	FOR_EACH (finding, &in->verdict->findings) {
		if (finding->severity != SEVERITY_CRITICAL ||
		    (!counts_wear && (finding_kinds[finding->id].traits & WEAR)))
			continue;
		add(in, SEVERITY_CRITICAL, finding->id, finding->subject, finding->message);
		return;
	}
}

static bool serves_jobs(const struct known_port *known)
{
	return !known->is_excluded &&
	       (known->role == ROLE_COMPUTE || (known->role == ROLE_UNKNOWN && known->is_expected));
}

bool jobs_are_unwatchable(const struct verdict *verdict)
{
	FOR_EACH (known, &verdict->history.baseline.ports)
		if (serves_jobs(known) && findings_find(&verdict->findings, SEVERITY_INFO,
							FINDING_COUNTER_SATURATED, known->name))
			return true;
	return false;
}

static void observe_ports(const struct interval *in)
{
	FOR_EACH (known, &in->verdict->history.baseline.ports) {
		if (!serves_jobs(known))
			continue;

		const char *id = known_id(in->arena, known);
		FOR_EACH (before, &in->earlier->baseline.ports)
			if (before->number == known->number && before->guid == known->guid &&
			    text_is(known_id(in->arena, before), id))
				observe_port(in, known, before);
	}
}

void jobs_observe(struct arena *arena, struct watched_jobs *jobs, const struct config *config,
		  const struct history *earlier, const struct verdict *verdict)
{
	FOR_EACH (job, jobs) {
		struct interval in = { arena, config, earlier, verdict, job };

		if (job->ended)
			continue;
		if (verdict->reading->was_read)
			observe_ports(&in);
		observe_findings(&in, false);
	}
}

struct watched_job *jobs_find_running(const struct watched_jobs *jobs, int64_t id)
{
	FOR_EACH (job, jobs)
		if (job->id == id && !job->ended)
			return job;
	return NULL;
}

void jobs_remove(struct watched_jobs *jobs, struct watched_job *job)
{
	memmove(job, job + 1, (size_t)(jobs->at + --jobs->count - job) * sizeof(*job));
}

/* A job whose record was written stays only to be checked once more, so it goes first. */
static void make_room(struct watched_jobs *jobs, int64_t now)
{
	FOR_EACH (job, jobs)
		if (job->ended && job->tried >= job->ended && !job->claimed && !job->problem) {
			jobs_remove(jobs, job);
			return;
		}
	/* The oldest may still run, or wait for slurmdbd, so its record may be missed. */
	jobs->recorded_since = jobs->recorded_since ? now : 0;
	jobs_remove(jobs, jobs->at);
}

struct watched_job *jobs_add(struct arena *arena, struct watched_jobs *jobs,
			     const struct verdict *verdict, struct watched_job job)
{
	struct watched_job *earlier_run = jobs_find_running(jobs, job.id);

	job.started = verdict->reading->node->facts.time;
	job.since = verdict->history.now;
	if (earlier_run)
		jobs_remove(jobs, earlier_run);
	else if (jobs->count >= JOBS_MAX)
		make_room(jobs, job.started);
	PUSH(arena, jobs, job);
	return &jobs->at[jobs->count - 1];
}

struct watched_job *jobs_start(struct arena *arena, struct watched_jobs *jobs,
			       const struct config *config, const struct verdict *verdict,
			       struct watched_job job, bool is_stopped)
{
	struct watched_job *added = jobs_add(arena, jobs, verdict, job);

	observe_findings(&(struct interval){ arena, config, &verdict->history, verdict, added },
			 is_stopped);
	return added;
}
