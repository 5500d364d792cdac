/* SPDX-License-Identifier: MIT */
/* The drain rules change nothing. drain_decide, at the end, applies the one that holds. */
#include "lib/health/drain.h"

#include "lib/health/judge.h"
#include "lib/health/peers.h"
#include "lib/health/reach.h"
#include "lib/health/recovery.h"

enum {
	/* The whole node table is dear, so it is not fetched again for five to ten minutes. */
	TABLE_SECONDS = 5 * MINUTE,
	RENEW_SECONDS = 5 * HOUR /* the comment; the next question comes within two hours */
};

struct ruling {
	enum drain_action action;
	enum wait waits; /* if we hold the node */
	const char *note;
	bool is_capped;
	bool is_left_to_another; /* run, which is about to drain the node */
};

static struct ruling leave(enum wait waits, const char *note)
{
	return (struct ruling){ LEAVE, waits, .note = note };
}

/* In the first minutes, a link that has not come up yet is no reason. */
static const struct finding *settled_fault(const struct verdict *verdict)
{
	bool is_booting = node_is_booting(verdict->reading->node);

	FOR_EACH (finding, &verdict->findings)
		if (finding->severity == SEVERITY_CRITICAL && !(is_booting && finding->at_boot))
			return finding;
	return NULL;
}

static const struct finding *fault_of(const struct observer *o)
{
	const struct finding *settled = settled_fault(o->verdict);

	return settled ? settled : findings_fault(&o->verdict->findings);
}

static bool is_health_check(const struct observer *o)
{
	return o->situation->role == HEALTH_CHECK;
}

static bool links_are_training(const struct observer *o)
{
	return is_health_check(o) && fault_of(o) && !settled_fault(o->verdict);
}

static bool is_held_by_others(const struct observer *o)
{
	const struct slurm_node *slurm = o->slurm;

	return slurm->down || slurm->in_fail_state || (slurm->drained && !o->is_ours) ||
	       (slurm->rebooting && *slurm->reason && !reason_read(o->arena, slurm->reason).id);
}

static bool is_subject_to_cap(const struct observer *o)
{
	return o->situation->config->max_drained.count != UNSET && !o->slurm->drained;
}

static bool was_capped_lately(const struct observer *o)
{
	return o->verdict->history.now < o->standing->capped_until;
}

static bool is_capped(const struct observer *o)
{
	return is_subject_to_cap(o) && (!o->situation->config->max_drained.count ||
					was_capped_lately(o) || peers_fill_cap(o));
}

/* Each further outage of a port within a day doubles the wait, up to an hour. */
static int64_t undrain_after(const struct observer *o)
{
	int64_t least = o->situation->config->undrain_after, wait = least;

	for (int outages = drains_count_outages(&o->verdict->history.drains);
	     outages > 1 && wait < HOUR; outages--)
		wait *= 2;
	return wait < HOUR ? wait : least > HOUR ? least : HOUR;
}

/* When all that is critical will have lapsed by itself; 0 if it will not. */
static int64_t lapses_at(const struct observer *o)
{
	int64_t last = 0;

	FOR_EACH (finding, &o->verdict->findings) {
		if (finding->severity == SEVERITY_CRITICAL && !finding->lapses_at)
			return 0;
		if (finding->severity == SEVERITY_CRITICAL && finding->lapses_at > last)
			last = finding->lapses_at;
	}
	return last;
}

static int64_t returns_at(const struct observer *o)
{
	const struct hold *hold = &o->standing->hold;
	int64_t time = (fault_of(o) ? lapses_at(o) : hold->good_since) + undrain_after(o);

	return time > hold->not_before || o->verdict->history.baseline.accepted ? time
										: hold->not_before;
}

/* Why a healthy node that we hold would not return by itself, or NULL. */
static const char *needs_administrator(const struct observer *o)
{
	enum repeat repeat = drains_repeat(&o->verdict->history.drains);

	if (o->slurm->down || o->slurm->in_fail_state || o->slurm->rebooting)
		return "stays drained, as it is DOWN, FAIL or due to reboot";
	if (repeat == THIRD_IN_A_DAY)
		return "was drained three times within a day; resume it by hand";
	if (repeat == SECOND_IN_A_WEEK)
		return "the same port's flaps or errors have drained it twice in seven days; "
		       "replace the cable, and resume it by hand";
	if (o->situation->config->undrain_after == NEVER)
		return "UndrainAfter=never; resume it by hand";
	return o->situation->can_save
		       ? NULL
		       : "nothing can be saved in StateDir; fix that, or resume the node";
}

static bool needs_rewording(const struct observer *o)
{
	return o->is_ours && !o->standing->failing && o->situation->can_save &&
	       !is_held_by_others(o) &&
	       o->reason.repeat != drains_repeat(&o->verdict->history.drains);
}

static struct ruling rule_on_unhealthy(const struct observer *o)
{
	if (o->situation->config->action == ACTION_REPORT)
		return leave(WAITS_FOR_REPAIR, NULL);
	if (is_held_by_others(o))
		return leave(WAITS_FOR_REPAIR,
			     text_format(o->arena,
					 "the node is unhealthy, but is out of service already, "
					 "with the reason %s",
					 text_quoted(o->arena, o->slurm->reason)));
	if (links_are_training(o))
		return leave(WAITS_FOR_REPAIR, "the node has just booted, and its links are given "
					       "five minutes to come up");
	if (o->is_ours && !o->standing->failing &&
	    (!o->standing->hold.has_cleared || o->slurm->rebooting))
		return leave(WAITS_FOR_REPAIR, NULL);
	if (is_capped(o))
		return (struct ruling){ .is_capped = true,
					.note = "the node is unhealthy, but stays in service, as "
						"MaxDrained allows no further drain" };
	if (o->situation->is_claimed && !is_health_check(o))
		return (struct ruling){ LEAVE, WAITS_FOR_REPAIR, .is_left_to_another = true };
	return (struct ruling){ DRAIN, .waits = WAITS_FOR_REPAIR };
}

static struct ruling rule_on_healthy(const struct observer *o)
{
	if (!o->is_ours || !is_health_check(o))
		return leave(WAITS_FOR_TIME, NULL);

	const char *awaited = recovery_awaited(o->situation->config, o->verdict, &o->reason);
	if (awaited)
		return leave(WAITS_FOR_REPAIR, text_format(o->arena,
							   "the node stays drained, as %s has not "
							   "recovered; fix it, or resume the node",
							   awaited));
	if (needs_administrator(o))
		return leave(WAITS_FOR_ADMINISTRATOR,
			     text_format(o->arena, "the node is healthy, but %s",
					 needs_administrator(o)));
	/* Nodes that share a drain must still see each other's when they look. */
	if (o->verdict->history.now < returns_at(o) ||
	    (o->situation->view->has_cluster == YES &&
	     drains_count_outages(&o->verdict->history.drains)))
		return leave(
			WAITS_FOR_TIME,
			text_format(o->arena,
				    "the node is healthy, and returns if it stays so for %lld s",
				    (long long)(returns_at(o) - o->standing->hold.good_since)));
	return (struct ruling){ UNDRAIN, .note = text_format(o->arena, "%s is healthy again",
							     o->reason.subject) };
}

static struct ruling rule_on(const struct observer *o)
{
	if (o->drain_is_gone)
		return leave(WAITS_FOR_NOTHING, NULL);
	if (o->is_ours && o->reason.has_note)
		return leave(WAITS_FOR_ADMINISTRATOR, "the node stays drained, as a note was added "
						      "to its reason; resume it by hand");
	if (!verdict_is_conclusive(o->verdict))
		return leave(WAITS_FOR_REPAIR, NULL);
	return fault_of(o) ? rule_on_unhealthy(o) : rule_on_healthy(o);
}

/* NULL if this run publishes nothing. With no date, it is only for comparing. */
static const char *comment_for(const struct observer *o, enum wait waits, int64_t date)
{
	if (!is_health_check(o) || !o->situation->config->publish || links_are_training(o))
		return NULL;

	struct comment comment =
		comment_of(o->arena, o->situation->config, o->verdict, !o->situation->can_save);
	/* A slip in Devices must not cost a node with no disk its shape. */
	if (date &&
	    findings_find(&o->verdict->findings, SEVERITY_INFO, FINDING_PORT_MISSING, "Devices")) {
		struct tag old = comment_read(o->arena, o->slurm->comment).tag;

		comment.shortfall.has = old.shape ? "0" : NULL;
		comment.tag = old.shape ? old : comment.tag;
	}
	comment.waits = waits;
	comment.capped = o->standing->capped_until;
	comment.recorded_since = o->situation->recorded_since;
	comment.date = date;
	return comment_format(o->arena, &comment);
}

/* After flaps, only Slurm knows whether somebody is at work on the node. */
static bool has_flaps_to_explain(const struct observer *o)
{
	const struct history *history = &o->verdict->history;

	FOR_EACH (port, &history->ports)
		FOR_EACH (rise, &port->rises)
			if (rise_flapped_after(rise, o->standing->asked))
				return true;
	return false;
}

static bool must_ask_node(const struct observer *o)
{
	const struct standing *standing = o->standing;
	const struct history *history = &o->verdict->history;

	if (fault_of(o) && o->situation->config->action == ACTION_DRAIN && !links_are_training(o) &&
	    !was_capped_lately(o))
		return is_health_check(o) || !o->situation->was_just_out;
	if (!is_health_check(o))
		return false;
	if (standing->hold.phase || standing->failing || history->now >= standing->ask_at ||
	    history->baseline.origin == BASELINE_NEW || has_flaps_to_explain(o))
		return true;

	const char *comment = comment_for(o, standing->waits, 0);
	return comment && !text_is(comment, standing->published);
}

static bool must_test_ports(const struct observer *o)
{
	const struct config *config = o->situation->config;

	if (!is_health_check(o) || o->situation->reading->trials)
		return false;
	/* A node with no disk knows only from its reason that it has failed the test. */
	return (reach_is_due(config, o->verdict) ||
		(o->is_ours &&
		 (o->reason.id == FINDING_NO_TRAFFIC || rule_on(o).action == UNDRAIN))) &&
	       reach_can_test(o->arena, config, o->verdict);
}

static enum question question_of(const struct observer *o)
{
	const struct slurm_view *view = o->situation->view;

	if (must_test_ports(o))
		return ASK_PORTS;
	if (!o->slurm)
		return view->has_node == UNKNOWN && must_ask_node(o) ? ASK_NODE : NO_QUESTION;
	if (o->drain_is_gone)
		return view->has_start == UNKNOWN ? ASK_START : NO_QUESTION;
	if (view->has_cluster == UNKNOWN &&
	    (peers_look_is_due(o) || (is_subject_to_cap(o) && rule_on(o).action == DRAIN)))
		return ASK_CLUSTER;
	return NO_QUESTION;
}

/* If a prolog fails and the node is not drained, Slurm drains it as "Prolog error". That is then
 * ours. */
static void prepare_drain(struct observer *o, struct decision *decision)
{
	struct history *history = &decision->verdict.history;
	struct standing *standing = &decision->standing;
	const struct finding *fault = fault_of(o);

	if (o->slurm && !o->slurm->maintenance)
		drains_add_for(o->arena, &history->drains, &o->verdict->findings, fault,
			       history->now);
	decision->reason =
		reason_format(o->arena, o->verdict, fault, drains_repeat(&history->drains));
	if (o->situation->role == PROLOG && !standing->failing)
		standing->failing = decision->reason;
	if (o->slurm && !standing->hold.phase)
		standing->hold = (struct hold){ HOLD_UNCONFIRMED, .since = history->now };
}

/* A site's own comment is never replaced. */
static void prepare_comment(struct observer *o, struct decision *decision)
{
	struct comment old = comment_read(o->arena, o->slurm->comment);
	int64_t today = o->situation->reading->node->facts.time;
	bool is_fresh = old.date <= today + RENEW_SECONDS && old.date > today - RENEW_SECONDS;

	decision->undated_comment = comment_for(o, decision->waits, 0);
	if (decision->undated_comment && old.kind != COMMENT_FOREIGN &&
	    !(is_fresh && text_is(comment_for(o, decision->waits, old.date), o->slurm->comment)))
		decision->comment = comment_for(o, decision->waits, today);
	decision->standing.published = decision->comment ? NULL : decision->undated_comment;
}

static void apply(struct observer *o, struct ruling ruling, struct decision *decision)
{
	struct standing *standing = &decision->standing;

	if (ruling.action == DRAIN)
		prepare_drain(o, decision);
	/* If that run fails, Slurm drains the node for this prolog's exit. */
	if (ruling.is_left_to_another && o->situation->role == PROLOG && !standing->failing)
		standing->failing = reason_format(o->arena, o->verdict, fault_of(o),
						  drains_repeat(&o->verdict->history.drains));
	if (ruling.action == UNDRAIN)
		standing->hold.phase = HOLD_UNCONFIRMED;
	if (ruling.action == LEAVE && !o->reason.has_note && needs_rewording(o)) {
		ruling.action = REWORD;
		decision->reason = reason_reword(o->arena, &o->reason,
						 drains_repeat(&o->verdict->history.drains));
	}
	if (ruling.waits == WAITS_FOR_REPAIR && lapses_at(o))
		ruling.waits = needs_administrator(o) ? WAITS_FOR_ADMINISTRATOR : WAITS_FOR_TIME;
	if (ruling.is_capped && !was_capped_lately(o)) {
		standing->capped_until = hold_jittered(o, TABLE_SECONDS, TABLE_SECONDS);
		peers_pardon_capped(o);
	}
	if (!ruling.is_capped && verdict_is_conclusive(o->verdict))
		standing->capped_until = 0;

	decision->action = ruling.action;
	decision->note = ruling.note;
	decision->waits = o->is_ours || ruling.action == DRAIN ? ruling.waits : WAITS_FOR_NOTHING;
	standing->waits = !o->is_ours	 ? WAITS_FOR_NOTHING
			  : ruling.waits ? ruling.waits
					 : WAITS_FOR_TIME;
	standing->returns_at = decision->waits == WAITS_FOR_TIME ? returns_at(o) : 0;
	if (is_health_check(o) && !o->drain_is_gone)
		prepare_comment(o, decision);
}

struct decision drain_decide(struct arena *arena, const struct situation *situation,
			     const struct history *history, const struct standing *standing)
{
	const struct config *config = situation->config;
	struct decision decision = { .verdict.reading = situation->reading, .standing = *standing };
	struct observer o = { arena, situation,
			      situation->view->has_node == YES ? &situation->view->node : NULL,
			      &decision.verdict, .standing = &decision.standing };
	struct history earlier = *history;

	hold_read_slurm(&o, &earlier);
	decision.verdict.history = history_advance(arena, &earlier, config, situation->reading);
	hold_apply_slurm(&o);
	peers_apply_outage(&o);
	judge_find(arena, config, &decision.verdict);
	peers_apply_fleet(&o);
	judge_weigh(arena, config, &decision.verdict);
	hold_apply_verdict(&o);
	if (config->max_drained.count == UNSET || (!fault_of(&o) && situation->reading->was_read))
		decision.standing.capped_until = 0;

	decision.question = question_of(&o);
	if (o.slurm)
		apply(&o, rule_on(&o), &decision);
	else if (situation->view->has_node == NO && fault_of(&o))
		prepare_drain(&o, &decision);
	decision.was_resumed = o.was_resumed;
	decision.links_are_training = links_are_training(&o);
	decision.stops_jobs = fault_of(&o) && config->action == ACTION_DRAIN &&
			      !decision.standing.capped_until && !o.drain_is_gone;
	decision.is_held_by_others = decision.stops_jobs && o.slurm && is_held_by_others(&o);
	return decision;
}

void drain_note_action(struct arena *arena, const struct situation *situation,
		       const struct decision *decision, struct history *history,
		       struct standing *standing)
{
	struct hold *hold = &standing->hold;

	standing->waits = decision->waits;
	if (decision->action == UNDRAIN) {
		*hold = (struct hold){ 0 };
		standing->failing = NULL;
		drains_end(&history->drains, DRAIN_LIFTED);
	} else if (decision->action == DRAIN) {
		hold_confirm(arena, hold, decision->reason, situation,
			     decision->verdict.history.now);
		hold->phase = situation->view->node.rebooting ? HOLD_UNCONFIRMED : HOLD_CONFIRMED;
		hold->seen_drained_real = situation->real_time;
	}
}
