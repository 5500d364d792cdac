/* SPDX-License-Identifier: MIT */
/* The rules of the drain step. Each says whether it applies, and may then fill in the step. */
#include "lib/health/drain_context.h"

enum {
	/* The whole node table is dear, so it is not fetched again for five to ten minutes. */
	TABLE_SECONDS = 5 * MINUTE
};

/* In the first minutes, a link that has not come up yet is no reason. */
static const struct finding *settled_fault(const struct verdict *verdict,
					   const struct node_facts *now)
{
	bool booting = drain_is_boot_time(now);

	FOR_EACH (finding, &verdict->findings)
		if (finding->severity == SEVERITY_CRITICAL && !(booting && finding->at_boot))
			return finding;
	return NULL;
}

bool drain_waits_for_boot(const struct verdict *verdict, const struct node_facts *now)
{
	return findings_fault(&verdict->findings) && !settled_fault(verdict, now);
}

static bool is_health_check(const struct context *c)
{
	return c->situation->role == HEALTH_CHECK;
}

static bool is_booting(const struct context *c)
{
	return is_health_check(c) && drain_waits_for_boot(c->verdict, &c->situation->now);
}

static bool is_ours(const struct context *c)
{
	return c->slurm->drained && c->reason.id;
}

static bool with(struct context *c, bool condition, const char *text)
{
	c->step->text = text;
	return condition;
}

/* NULL if this run publishes nothing. */
static const char *wanted_comment(const struct context *c)
{
	if (!is_health_check(c) || !c->config->publish || c->verdict->is_copied || is_booting(c))
		return NULL;

	struct comment comment = comment_of(c->arena, c->config, c->verdict);
	if (c->verdict->is_unsaved && c->slurm)
		comment_keep_tag(c->arena, &comment, c->slurm->comment);
	comment.waits = c->state->waits;
	comment.capped = c->state->capped_until;
	return comment_format(c->arena, &comment);
}

static bool nothing_new(struct context *c)
{
	const struct drains *state = c->state;
	const struct history *history = &c->verdict->history;
	const char *comment = c->slurm ? NULL : wanted_comment(c);

	if (c->slurm || (c->fault && c->config->action == ACTION_DRAIN && !is_booting(c) &&
			 c->now >= state->capped_until))
		return false;
	return !is_health_check(c) || c->verdict->is_copied ||
	       (state->phase == IN_SERVICE && !state->failing && c->now < state->ask_at &&
		history->flapped_at <= state->asked && history->baseline.origin != BASELINE_NEW &&
		(!comment || text_is(comment, state->published)));
}

static bool not_asked(struct context *c)
{
	return !c->slurm;
}

/* A shape that could be neither waived nor forgotten may hold a drained node, but drains none. */
static bool new_baseline(struct context *c)
{
	if (c->verdict->history.baseline.origin != BASELINE_NEW || c->verdict->is_copied)
		return false;

	struct tag *tag = arena_alloc(c->arena, 1, sizeof(*tag));
	struct comment comment = { 0 };
	if (!c->verdict->is_unsaved && c->config->publish)
		comment = comment_read(c->arena, c->slurm->comment);
	/* A comment that was written during the drain is later than its reason. */
	*tag = is_ours(c) && c->reason.tag.shape && !comment.waits ? c->reason.tag : comment.tag;
	c->step->amendment.inherited = tag;
	return true;
}

static bool drain_gone(struct context *c)
{
	return c->drain_is_gone && !c->situation->controller_started;
}

static bool resumed(struct context *c)
{
	if (!c->drain_is_gone)
		return false;

	/* Faults that came after a healthy spell are not those that the administrator let pass. */
	bool was_well = c->verdict->history.healthy_at > c->state->seen_drained;
	c->step->amendment =
		(struct amendment){ .resumed = true,
				    .waivers = was_well ? (struct waivers){ 0 } : c->state->faults,
				    .restarts_counters = !c->fault || !was_well };
	c->state->past.count = 0;
	drain_end(c->state);
	return with(c, true,
		    was_well && c->fault ? "an administrator resumed the node, but it has been "
					   "healthy since, so nothing is waived"
					 : "an administrator resumed the node, so what it lacked "
					   "then is waived, and its "
					   "counters start anew");
}

static bool just_drained(struct context *c)
{
	if (!is_health_check(c) || !is_ours(c) || !c->state->look_at ||
	    c->now < c->state->look_at || c->situation->cluster)
		return false;
	c->state->look_at =
		drain_jittered(c, TABLE_SECONDS, TABLE_SECONDS); /* if this look fails */
	return true;
}

static bool is_subject_to_cap(const struct context *c)
{
	return c->fault && !c->slurm->drained && c->config->max_drained.count != UNSET;
}

static bool cap_is_reached(const struct context *c)
{
	const struct slurm_nodes *cluster = c->situation->cluster;
	struct share_of_nodes cap = c->config->max_drained;
	size_t ours = 0;

	if (!cap.count || !cluster)
		return true;
	FOR_EACH (node, cluster)
		ours += node->drained && reason_read(c->arena, node->reason).id;
	return cluster->count && ours * (cap.is_percent ? 100 : 1) >=
					 (size_t)cap.count * (cap.is_percent ? cluster->count : 1);
}

/* MaxDrained may keep a node from the drain that it would share. */
static bool shares_fault(const struct context *c)
{
	return c->state->shared ||
	       (is_subject_to_cap(c) && c->situation->cluster && cap_is_reached(c) &&
		drain_is_shared(c, c->fault->id, c->situation->real_time));
}

static bool flaps_forgiven(struct context *c)
{
	bool shared = shares_fault(c);
	int64_t since = shared ? 0 : c->state->asked;

	if (!(shared || c->slurm->maintenance) || !history_has_flaps(&c->verdict->history, since))
		return false;
	c->step->amendment = (struct amendment){ .forgives_flaps = true, .forgiven_since = since };
	return with(c, true,
		    shared ? "other nodes were drained with this one, so its flaps are forgiven"
			   : "the node is in a maintenance reservation, so its flaps do not count");
}

static bool not_checked(struct context *c)
{
	return !c->verdict->conclusive;
}

static bool reporting(struct context *c)
{
	return c->fault && c->config->action == ACTION_REPORT;
}

static bool out_for_another_reason(struct context *c)
{
	const struct slurm_node *slurm = c->slurm;

	return with(c,
		    c->fault && (slurm->down || slurm->in_fail_state ||
				 (!c->reason.id &&
				  (slurm->drained || (slurm->rebooting && *slurm->reason)))),
		    text_format(c->arena,
				"the node is unhealthy, but is left as it is, with the reason %s",
				text_quoted(c->arena, slurm->reason)));
}

static bool has_note(struct context *c)
{
	return with(c, is_ours(c) && c->reason.has_note,
		    "the node stays drained, as a note was added to its reason; resume it by hand");
}

static bool third_was_shared(struct context *c)
{
	return with(c,
		    is_ours(c) && c->reason.held && c->state->shared && !c->state->failing &&
			    !c->slurm->down && !c->slurm->in_fail_state,
		    reason_without_hold(c->arena, c->slurm->reason));
}

static bool links_training(struct context *c)
{
	return with(c, is_booting(c),
		    "the node has just booted, and its links are given five minutes to come up");
}

/* check --forget also answers a reason that has no tag. */
static const char *awaited(const struct context *c)
{
	if (!c->reason.has_tag && c->state->since &&
	    c->verdict->history.baseline.accepted >= c->state->since)
		return NULL;
	return reason_awaits(c->arena, c->config, c->verdict, &c->reason);
}

/* It also stays where a node with no disk knows only that its shape is not whole. */
static bool reason_stands(struct context *c)
{
	return c->fault && is_ours(c) && !c->state->failing &&
	       (awaited(c) || verdict_has_lost(c->verdict, c->reason.subject) ||
		text_is(c->fault->waiver, SHAPE_WAIVER));
}

static bool cap_unknown(struct context *c)
{
	return is_subject_to_cap(c) && c->config->max_drained.count &&
	       c->now >= c->state->capped_until && !c->situation->cluster;
}

static bool capped(struct context *c)
{
	if (!is_subject_to_cap(c) || !cap_is_reached(c)) {
		c->state->capped_until = 0;
		return false;
	}
	if (c->now >= c->state->capped_until)
		c->state->capped_until = drain_jittered(c, TABLE_SECONDS, TABLE_SECONDS);
	return with(c, true,
		    "the node is unhealthy, but stays in service, as MaxDrained allows no further "
		    "drain");
}

static bool unhealthy(struct context *c)
{
	const struct finding *settled = settled_fault(c->verdict, &c->situation->now);

	if (!c->fault)
		return false;
	c->step->text = reason_format(c->arena, c->verdict, settled ? settled : c->fault,
				      c->slurm->drained ? c->state->held : drain_would_be_third(c));
	/* So that a drain is found again even if this run is killed as it makes it. */
	c->state->ask_at = 0;
	/* If we fail and the node is not drained, Slurm drains it as "Prolog error". */
	if (c->situation->role == PROLOG && !c->state->failing)
		c->state->failing = c->step->text;
	return true;
}

static bool not_ours(struct context *c)
{
	return !is_ours(c) || !is_health_check(c);
}

static bool not_recovered(struct context *c)
{
	const char *subject = awaited(c);

	if (subject)
		c->state->good_since = 0;
	else if (!c->state->good_since)
		c->state->good_since = c->now;
	return subject && with(c, true,
			       text_format(c->arena,
					   "the node stays drained, as %s has not recovered; fix "
					   "it, or resume the node",
					   subject));
}

static bool down_or_rebooting(struct context *c)
{
	return with(c, c->slurm->down || c->slurm->in_fail_state || c->slurm->rebooting,
		    "the node is healthy, but stays drained, as it is DOWN, FAIL or due to reboot");
}

static bool third_drain(struct context *c)
{
	return with(
		c, c->state->held,
		"the node is healthy, but was drained three times within a day; resume it by hand");
}

static bool never_undrained(struct context *c)
{
	return with(c, c->config->undrain_after == NEVER,
		    "the node is healthy, but UndrainAfter=never; resume it by hand");
}

static bool cannot_be_timed(struct context *c)
{
	return with(c, c->verdict->is_unsaved && c->config->undrain_after,
		    "the node is healthy, but UndrainAfter cannot be timed without StateDir; fix "
		    "that, or resume the node");
}

/* Nodes that share a drain must still see each other's when they look. */
static bool too_soon(struct context *c)
{
	c->state->returns_at = c->state->good_since + drain_undrain_after(c);
	return with(c, c->now < c->state->returns_at || (c->situation->cluster && c->state->shared),
		    text_format(c->arena,
				"the node is healthy, and returns if it stays so for %lld s",
				(long long)drain_undrain_after(c)));
}

static bool recovered(struct context *c)
{
	c->state->phase = UNDRAINING;
	return with(c, true, text_format(c->arena, "%s is healthy again", c->reason.subject));
}

/* The first row that applies is taken. The last column is what the drained node then waits for. */
#define WHEN(rule, action, waits)                                                                  \
	{                                                                                          \
#rule, rule, action, WAITS_FOR_##waits                                             \
	}
static const struct transition {
	const char *name;
	bool (*applies)(struct context *c);
	enum drain_action action;
	enum wait waits;
} transitions[] = {
	/* clang-format off */
	WHEN(nothing_new,		LEAVE,		NOTHING),
	WHEN(not_asked,			ASK_NODE,	NOTHING),
	WHEN(new_baseline,		AMEND_HISTORY,	REPAIR),
	WHEN(drain_gone,		ASK_CONTROLLER,	NOTHING),
	WHEN(resumed,			AMEND_HISTORY,	NOTHING),
	WHEN(just_drained,		ASK_CLUSTER,	REPAIR),
	WHEN(flaps_forgiven,		AMEND_HISTORY,	REPAIR),
	WHEN(not_checked,		LEAVE,		REPAIR),
	WHEN(reporting,			LEAVE,		REPAIR),
	WHEN(out_for_another_reason,	LEAVE,		REPAIR),
	WHEN(has_note,			LEAVE,		ADMINISTRATOR),
	WHEN(third_was_shared,		DRAIN,		REPAIR),
	WHEN(links_training,		LEAVE,		REPAIR),
	WHEN(reason_stands,		LEAVE,		REPAIR),
	WHEN(cap_unknown,		ASK_CLUSTER,	NOTHING),
	WHEN(capped,			LEAVE,		NOTHING),
	WHEN(unhealthy,			DRAIN,		REPAIR),
	/* From here on the node is healthy. */
	WHEN(not_ours,			LEAVE,		TIME),
	WHEN(not_recovered,		LEAVE,		REPAIR),
	WHEN(down_or_rebooting,		LEAVE,		ADMINISTRATOR),
	WHEN(third_drain,		LEAVE,		ADMINISTRATOR),
	WHEN(never_undrained,		LEAVE,		ADMINISTRATOR),
	WHEN(cannot_be_timed,		LEAVE,		ADMINISTRATOR),
	WHEN(too_soon,			LEAVE,		TIME),
	WHEN(recovered,			UNDRAIN,	TIME),
	/* clang-format on */
};

/* The last act of a health check that has asked. A site's own comment is never replaced. */
static void publish(struct context *c)
{
	const char *wanted = wanted_comment(c);
	bool is_foreign = comment_read(c->arena, c->slurm->comment).kind == COMMENT_FOREIGN;

	c->state->asked = c->now;
	if (!is_health_check(c))
		return;
	c->state->published = wanted;
	if (wanted && !is_foreign && !text_is(wanted, c->slurm->comment))
		c->step->comment = wanted;
}

struct drain_step drain_step(struct arena *arena, const struct drains *state,
			     const struct situation *situation)
{
	struct drain_step step = { .state = *state };
	struct context c = { .arena = arena,
			     .situation = situation,
			     .config = situation->config,
			     .verdict = situation->verdict,
			     .slurm = situation->slurm,
			     .now = situation->now.time,
			     .step = &step,
			     .state = &step.state,
			     .fault = findings_fault(&situation->verdict->findings) };
	const struct transition *row = transitions;

	drain_observe(&c);
	for (; !row->applies(&c); row++)
		step.text = NULL;
	step.action = row->action;
	step.rule = row->name;
	if (c.slurm)
		step.state.waits = is_ours(&c) ? row->waits : WAITS_FOR_NOTHING;
	if (c.slurm && step.action == LEAVE)
		publish(&c);
	return step;
}
