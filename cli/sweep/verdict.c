/* SPDX-License-Identifier: MIT */
/* Each port's result, the findings, and the nodes that may be drained. */
#include <sys/param.h>

#include "cli/ping/figures.h"
#include "cli/status/hostlist.h"
#include "cli/sweep/sweep.h"

#define SLOW_REMEDY "see its rate and PCIe link in slurm-ib ports, and what else runs there"
#define CABLE_REMEDY "reseat or replace the cable, and check the switch port"

static const struct {
	enum finding_id id, unclear_id;
	enum severity severity;
	const char *seen, *remedy;
} faults[] = {
	[RESULT_SLOW] = { FINDING_PORT_SLOW, FINDING_PORT_SLOW, SEVERITY_WARNING,
			  "had under half the usual bandwidth", SLOW_REMEDY },
	[RESULT_UNDER_MINIMUM] = { FINDING_BANDWIDTH_LOW, FINDING_BANDWIDTH_LOW, SEVERITY_CRITICAL,
				   "stayed under --min-bandwidth", SLOW_REMEDY },
	[RESULT_DEAD] = { FINDING_NO_TRAFFIC, FINDING_PEER_UNREACHABLE, SEVERITY_CRITICAL,
			  "carried nothing", CABLE_REMEDY },
	[RESULT_DAMAGED] = { FINDING_DATA_DAMAGED, FINDING_DATA_DAMAGED, SEVERITY_CRITICAL,
			     "had damaged data", "test the node's memory and the card" },
};

/* Nodes that have the same finding share one line. */
struct remark {
	enum finding_id id;
	enum severity severity;
	const char *message;
	struct strings nodes;
};

struct judging {
	struct sweep *sweep;
	struct arena *arena;
	ARRAY_OF(struct remark);
};

static void remark(struct judging *judging, struct host *host, enum severity severity,
		   enum finding_id id, const char *message)
{
	size_t at = 0;

	while (at < judging->count && !text_is(judging->at[at].message, message))
		at++;
	if (at == judging->count)
		PUSH(judging->arena, judging, ((struct remark){ id, severity, message, { 0 } }));
	PUSH(judging->arena, &judging->at[at].nodes, host->name);
	host->severity = MAX(host->severity, severity);
}

/* A reason that starts so is not the prolog's, so only an administrator lifts it. */
static void blame(struct judging *judging, const struct link *link, enum severity severity,
		  enum finding_id id, const char *seen, const char *remedy, bool drains)
{
	struct arena *arena = judging->arena;
	struct host *host = link->host;

	if (link->cable)
		seen = text_format(arena, "%s" CABLE_TO "%s", seen, link->cable);
	if (drains && (!host->drain_reason || severity > host->severity))
		host->drain_reason =
			text_printable(arena, text_format(arena, "slurm-ib sweep: %s %s: %s",
							  finding_name(id), link->port.name, seen));
	remark(judging, host, severity, id,
	       text_format(arena, "%s %s; %s", link->port.name, seen, remedy));
}

/* "symbol_error +200, link_downed +1", or "". */
static const char *link_rises_text(struct arena *arena, const struct link *link)
{
	struct text text = { 0 };

	for (int counter = 0; counter < PORT_COUNTERS; counter++)
		if (link->rises[counter])
			text_add_item(arena, &text, ", ",
				      text_format(arena, "%s +%d",
						  counter_name((enum counter)counter),
						  link->rises[counter]));
	return text_string(&text);
}

/* By the limits of a health check. Errors that come with a link going down are its side effect. */
static enum severity weigh_errors(const int *rises)
{
	if (rises[COUNTER_LINK_DOWNED])
		return SEVERITY_WARNING;
	if (rises[COUNTER_INTEGRITY] || rises[COUNTER_OVERRUN])
		return SEVERITY_CRITICAL;
	return rises[COUNTER_SYMBOL] > SYMBOL_ERRORS_AN_HOUR ||
			       rises[COUNTER_RECEIVE] > RECEIVE_ERRORS_A_MINUTE ||
			       rises[COUNTER_RECOVERY] > RECOVERIES_A_MINUTE
		       ? SEVERITY_WARNING
		       : SEVERITY_INFO;
}

static bool explains_failures(const struct sweep *sweep, const struct link *link)
{
	return !link_can_meet(link) || link->rises[COUNTER_LINK_DOWNED] ||
	       link_proved_fault(sweep, link);
}

/* A port that has passed may be slow with a far partner: that is the fabric's taper. */
static enum result unexplained_fault(const struct sweep *sweep, const struct link *link)
{
	enum result worst = RESULT_OK;

	FOR_EACH (meeting, &link->meetings)
		if (meeting_has_path(sweep, *meeting) &&
		    !explains_failures(sweep, partner_in(*meeting, link)))
			worst = MAX(worst, meeting_result(sweep, *meeting));
	return link->passed && worst < RESULT_DEAD ? RESULT_OK : worst;
}

static enum result judge_traffic(struct judging *judging, const struct link *link)
{
	struct arena *arena = judging->arena;
	enum result fault = link_proved_fault(judging->sweep, link);
	const char *name = link->port.name;

	if (fault) {
		const char *figures = fault >= RESULT_DEAD
					      ? ""
					      : text_format(arena, " (%s Gb/s; usual %s)",
							    figure_text(arena, link->best),
							    figure_text(arena, link->usual));

		blame(judging, link, faults[fault].severity, faults[fault].id,
		      text_format(arena, "%s%s with partners that work", faults[fault].seen,
				  figures),
		      faults[fault].remedy,
		      fault != RESULT_SLOW || link->best < link->usual / PORT_SLOWER_BY);
		return fault;
	}
	if ((fault = unexplained_fault(judging->sweep, link))) {
		remark(judging, link->host, faults[fault].severity, faults[fault].unclear_id,
		       text_format(arena,
				   "a pair on %s %s, and it is not clear which end or switch is at "
				   "fault; sweep again with more nodes, or run slurm-ib selftest "
				   "on each",
				   name, faults[fault].seen));
		return RESULT_UNCLEAR;
	}
	if (link->passed)
		return RESULT_OK;
	remark(judging, link->host, SEVERITY_WARNING, FINDING_NOT_SWEPT,
	       text_format(arena, "%s had no partner that works; sweep again with more nodes",
			   name));
	return RESULT_UNTESTED;
}

static enum result judge_link(struct judging *judging, const struct link *link)
{
	struct arena *arena = judging->arena;
	enum severity errors = weigh_errors(link->rises);

	if (link->problem) {
		remark(judging, link->host, SEVERITY_CRITICAL, FINDING_UCX_FAILED,
		       text_format(arena, "UCX did not start on %s: %s; run slurm-ib doctor there",
				   link->port.name, link->problem));
		return RESULT_UNTESTED;
	}
	if (link->went_down) {
		blame(judging, link, SEVERITY_CRITICAL, FINDING_PORT_DOWN,
		      "went down under the load", CABLE_REMEDY, true);
		return RESULT_DOWN;
	}

	enum result result = judge_traffic(judging, link);
	if (!errors)
		return result;
	blame(judging, link, errors, FINDING_LINK_ERRORS,
	      text_format(arena, "counted %s under the load", link_rises_text(arena, link)),
	      CABLE_REMEDY, errors == SEVERITY_CRITICAL);
	return result ? result : RESULT_ERRORS;
}

/* None of this drains: a task can die for many reasons, and a node may be of another kind. */
static void judge_presence(struct judging *judging, struct host *host, size_t swept)
{
	const struct sweep *sweep = judging->sweep;

	if (host->skipped)
		remark(judging, host, SEVERITY_WARNING, FINDING_NOT_SWEPT, host->skipped);
	else if (host->is_lost)
		remark(judging, host, SEVERITY_CRITICAL, FINDING_RANK_LOST,
		       "its task did not report: the node is dead, hangs, or needs a longer "
		       "--timeout; see slurmd's log there");
	else if (!host->links.count)
		remark(judging, host, SEVERITY_CRITICAL, FINDING_NO_USABLE_PORT,
		       text_format(judging->arena, "%s; run slurm-ib ports there",
				   host->problem ? host->problem : "it reported no port"));
	else
		for (size_t rail = 0; rail < sweep->rails.count; rail++)
			if (!host->on_rail[rail] && 2 * sweep->rows[rail].count >= swept)
				remark(judging, host, SEVERITY_WARNING, FINDING_PORTS_DIFFER,
				       text_format(judging->arena,
						   "the port on the rail of %s is down, absent or "
						   "not in the pool; run slurm-ib ports there",
						   sweep->rails.at[rail].name));
}

void sweep_judge(struct sweep *sweep)
{
	struct judging judging = { .sweep = sweep, .arena = sweep->arena };
	size_t swept = 0;

	sweep_grade(sweep);
	FOR_EACH (host, &sweep->hosts)
		swept += host->links.count > 0;
	FOR_EACH (host, &sweep->hosts) {
		FOR_EACH (link, &host->links)
			(*link)->result =
				host->is_lost ? RESULT_UNTESTED : judge_link(&judging, *link);
		judge_presence(&judging, host, swept);
	}
	FOR_EACH (each, &judging)
		finding_add(sweep->arena, &sweep->findings, each->severity, each->id,
			    hostlist_fold(sweep->arena, &each->nodes), "%s", each->message);

	const struct meeting *gap = sweep_find_gap(sweep);
	if (gap)
		finding_add(sweep->arena, &sweep->findings, SEVERITY_INFO, FINDING_RAILS_NOT_JOINED,
			    "fabric",
			    "%s and %s each work, but do not reach each other, so tasks that get "
			    "different ports cannot talk; give jobs --ib-devices=all",
			    gap->ends[1]->port.name, gap->ends[0]->port.name);
}
