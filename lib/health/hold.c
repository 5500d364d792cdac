/* SPDX-License-Identifier: MIT */
#include "lib/health/hold.h"

#include "lib/health/baseline_tag.h"
#include "lib/health/recovery.h"

enum {
	/* Under two hours, with room for the interval between health checks. */
	ASK_AFTER = HOUR,
	ASK_SPREAD = 50 * MINUTE
};

int64_t hold_jittered(const struct observer *o, int least, int spread)
{
	int64_t now = o->verdict->history.now;
	const char *seed =
		text_format(o->arena, "%s %lld", o->situation->config->node_name, (long long)now);

	return now + least + text_hash(seed) % (unsigned)spread;
}

void hold_read_slurm(struct observer *o, struct history *earlier)
{
	const struct slurm_node *slurm = o->slurm;
	struct standing *standing = o->standing;

	if (!slurm)
		return;
	if (!slurm->drained || !text_is(slurm->reason, "Prolog error"))
		standing->failing = NULL;
	/* A reason alone holds nothing: some releases leave the last one after a resume. */
	if (slurm->drained || slurm->rebooting)
		o->reason = reason_read(o->arena,
					standing->failing ? standing->failing : slurm->reason);
	o->is_ours = o->reason.id && slurm->drained;
	if (earlier->baseline.origin != BASELINE_NEW)
		return;

	struct comment comment =
		comment_read(o->arena, o->situation->config->publish ? slurm->comment : "");
	/* A comment that was written during the drain is later than its reason. */
	bool by_reason = o->is_ours && o->reason.tag.shape && !comment.waits;
	baseline_inherit(o->arena, &earlier->baseline, by_reason ? &o->reason.tag : &comment.tag,
			 earlier->boot_id);
}

void hold_confirm(struct arena *arena, struct hold *hold, const char *reason,
		  const struct situation *situation, int64_t now)
{
	hold->reason = reason;
	hold->written = now;
	hold->faults = waivers_parse(arena, reason_read(arena, reason).faults);
	hold->has_cleared = false;
	hold->failed_looks = 0;
	/* After a job's prolog, the other nodes may not have been checked yet. */
	hold->look_at = now + (situation->role == HEALTH_CHECK ? 1 : MINUTE);
}

/* A drain of an earlier boot, of a run that was killed, or of an earlier release. */
static void adopt(struct observer *o)
{
	struct history *history = &o->verdict->history;
	struct hold *hold = &o->standing->hold;
	const struct reason *reason = &o->reason;
	bool is_unknown = !drains_are_in_force(&history->drains);

	hold_confirm(o->arena, hold, o->standing->failing ? o->standing->failing : o->slurm->reason,
		     o->situation, history->now);
	if (o->slurm->maintenance && !reason->repeat)
		return;

	struct past_drain *drain =
		drains_add(o->arena, &history->drains, reason->id, reason->subject, history->now);
	if (reason->repeat && !drains_repeat(&history->drains) && !drain->shared)
		drain->repeat = reason->repeat;
	hold->written = drain->at;
	if (!hold->since)
		hold->since = drain->at;
	/* A node with no disk has lost its count of flaps and errors, so they get their hour. */
	if (is_unknown && (finding_kinds[reason->id].traits & WEAR))
		hold->not_before = history->now + HOUR;
}

/* A dead port looks like one that never had a cable, where no shape says what the node had. */
static void expect_named_ports(struct observer *o)
{
	struct history *history = &o->verdict->history;
	struct baseline *baseline = &history->baseline;
	const struct reason *reason = &o->reason;
	enum subject_kind kind = finding_kinds[reason->id].subject;
	bool lacks_shape = baseline->origin == BASELINE_INHERITED &&
			   !baseline_inherited_shape(o->arena, baseline).count;

	if (!o->situation->reading->was_read || baseline->accepted ||
	    (reason->has_tag && !lacks_shape))
		return;
	if (kind == SUBJECT_CARD)
		baseline_expect(o->arena, baseline, reason->subject, reason->subject, 0);
	else if (kind == SUBJECT_PORT && strchr(reason->subject, ':') &&
		 !reason->old.named_by_devices)
		baseline_expect(o->arena, baseline, reason->subject, reason->old.place,
				reason->old.rate);
	FOR_EACH (name, &reason->lost)
		baseline_expect(o->arena, baseline, *name, "", 0);
	*baseline = baseline_advance(o->arena, baseline, o->situation->config,
				     o->situation->reading->node, history->now);
}

static void note_drained(struct observer *o)
{
	struct hold *hold = &o->standing->hold;
	struct reason known = reason_read(o->arena, hold->reason ? hold->reason : "");

	if (!text_is(known.subject, o->reason.subject) ||
	    !text_is(known.message, o->reason.message))
		adopt(o);
	if (!hold->since)
		hold->since = o->verdict->history.now;
	/* The end of a reboot may lift the drain, and that is no resume. */
	hold->phase = o->slurm->rebooting ? HOLD_UNCONFIRMED : HOLD_CONFIRMED;
	hold->seen_drained_real = o->situation->real_time;
	expect_named_ports(o);
}

static void accept_resume(struct observer *o)
{
	struct history *history = &o->verdict->history;
	const struct hold *hold = &o->standing->hold;
	struct reason reason = reason_read(o->arena, hold->reason ? hold->reason : "");

	FOR_EACH (fault, &hold->faults) {
		struct waiver waiver = *fault;

		waiver.since = o->situation->reading->node->facts.time;
		waivers_add(o->arena, &history->baseline.waivers, waiver);
	}
	FOR_EACH (port, &history->ports)
		FOR_EACH (rise, &port->rises)
			rise->is_excused |= reason.id
						    ? strings_have(&reason.subjects, port->name)
						    : drains_may_name(&history->drains, port->name);
	drains_end(&history->drains, DRAIN_RESUMED);
	o->was_resumed = true;
}

static void note_in_service(struct observer *o)
{
	const struct slurm_view *view = o->situation->view;
	struct hold *hold = &o->standing->hold;

	if (hold->phase == HOLD_CONFIRMED && view->has_start != YES) {
		o->drain_is_gone = true;
		return;
	}
	/*
	 * A controller that has started since may have lost the drain. A resume that cannot be
	 * saved would be seen again by each run, and its acceptance would never end.
	 */
	if (hold->phase == HOLD_CONFIRMED && o->situation->is_writable &&
	    (!hold->seen_drained_real || view->started <= hold->seen_drained_real))
		accept_resume(o);
	*hold = (struct hold){ 0 };
}

/* Somebody is at work on the node, or was when the flaps began. */
static void excuse_others_work(struct observer *o)
{
	const struct slurm_node *slurm = o->slurm;
	struct history *history = &o->verdict->history;
	struct standing *standing = o->standing;
	bool is_out = slurm->down || slurm->in_fail_state || slurm->maintenance ||
		      (slurm->drained && (!o->is_ours || o->reason.has_note));
	int64_t asked = standing->asked ? standing->asked : history->first_run;

	FOR_EACH (past, &history->ports)
		FOR_EACH (rise, &past->rises)
			if (rise_flapped_after(rise, asked) && rise->since >= history->first_run &&
			    (is_out || (standing->was_out && rise->since <= asked)))
				rise->is_excused = true;
	standing->was_out = is_out;
	standing->asked = history->now;
	standing->ask_at = is_out ? history->now : hold_jittered(o, ASK_AFTER, ASK_SPREAD);
}

void hold_apply_slurm(struct observer *o)
{
	const struct slurm_node *slurm = o->slurm;
	struct hold *hold = &o->standing->hold;

	if (o->is_ours)
		note_drained(o);
	/* Somebody gave our drain of an earlier boot their own reason. Its end is still a resume.
	 */
	else if (slurm && slurm->drained && !slurm->rebooting && !hold->phase &&
		 drains_are_in_force(&o->verdict->history.drains))
		*hold = (struct hold){ HOLD_CONFIRMED,
				       .seen_drained_real = o->situation->real_time };
	if (slurm && !slurm->drained && !slurm->down && !slurm->in_fail_state)
		note_in_service(o);
	if (slurm)
		excuse_others_work(o);
	if (!o->reason.id && hold->reason)
		o->reason = reason_read(o->arena, hold->reason);
}

/* A reason of an earlier release does not list its faults. They are those that it names. */
static void add_named_faults(struct observer *o)
{
	const struct reason *reason = &o->reason;

	FOR_EACH (finding, &o->verdict->findings) {
		const char *kind = waiver_kind(finding->id);
		bool is_named =
			(text_is(finding->subject, reason->subject) &&
			 text_is(kind, waiver_kind(reason->id))) ||
			(text_is(kind, "link") && strings_have(&reason->lost, finding->subject)) ||
			(text_is(finding->key, SHAPE_KEY) &&
			 !node_is_booting(o->situation->reading->node));

		if (is_named && finding->severity == SEVERITY_CRITICAL && !finding->is_demanded &&
		    !(finding_kinds[finding->id].traits & WEAR))
			waivers_add(o->arena, &o->standing->hold.faults, waiver_of(finding, 0));
	}
}

/* On a node with no disk, a smaller shape stands for the ports that it lost before a reboot. */
static bool reason_is_found(const struct observer *o)
{
	FOR_EACH (finding, &o->verdict->findings)
		if (finding->severity == SEVERITY_CRITICAL &&
		    ((text_is(finding->subject, o->reason.subject) &&
		      text_is(waiver_kind(finding->id), waiver_kind(o->reason.id))) ||
		     (text_is(finding->key, SHAPE_KEY) &&
		      waivers_find(o->arena, &o->standing->hold.faults, SHAPE_KEY))))
			return true;
	return false;
}

void hold_apply_verdict(struct observer *o)
{
	const struct config *config = o->situation->config;
	struct verdict *verdict = o->verdict;
	struct hold *hold = &o->standing->hold;
	bool is_healthy = verdict->reading->was_read && !findings_fault(&verdict->findings);

	/* To drain again after a drain was lost, as in a reboot, is no new drain. */
	if (is_healthy && o->slurm && !hold->phase && !o->slurm->drained && !o->slurm->down)
		drains_end(&verdict->history.drains, DRAIN_LIFTED);
	if (!is_healthy)
		hold->good_since = 0;
	if (!hold->phase || !o->reason.id)
		return;
	if (!o->reason.lists_faults && !hold->faults.count && !hold->has_cleared)
		add_named_faults(o);
	hold->faults = recovery_outstanding(o->arena, config, verdict, &hold->faults);

	bool is_awaited = recovery_awaited(config, verdict, &o->reason);
	hold->has_cleared |=
		!is_awaited && !reason_is_found(o) && verdict->history.now >= hold->not_before;
	if (is_awaited)
		hold->good_since = 0;
	else if (is_healthy && o->is_ours && o->situation->role == HEALTH_CHECK &&
		 !hold->good_since)
		hold->good_since = verdict->history.now;
}
