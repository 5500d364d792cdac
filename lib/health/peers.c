/* SPDX-License-Identifier: MIT */
#include "lib/health/peers.h"

#include <stdlib.h>

#include "lib/health/baseline_tag.h"

enum {
	FLEET_NODES = 3,
	BACK_OFF_MAX = 8 /* doublings of a minute */
};

bool peers_look_is_due(const struct observer *o)
{
	int64_t look_at = o->standing->hold.look_at;

	return o->is_ours && o->situation->role == HEALTH_CHECK && o->situation->can_save &&
	       look_at && o->verdict->history.now >= look_at;
}

static const struct slurm_node *self_in(const struct observer *o)
{
	FOR_EACH (node, &o->situation->view->cluster)
		if (text_is(node->name, o->situation->config->node_name))
			return node;
	return NULL;
}

/* The time is the controller's. */
static bool others_lost(const struct observer *o, const char *subject, int64_t time)
{
	size_t others = 0, alike = 0;

	FOR_EACH (node, &o->situation->view->cluster) {
		if (text_is(node->name, o->situation->config->node_name))
			continue;
		others++;
		if (node->drained && llabs(node->reason_time - time) <= SHARED_SECONDS) {
			struct reason reason = reason_read(o->arena, node->reason);

			alike += strings_have(&reason.subjects, subject);
		}
		if (alike >= SHARED_NODES)
			return true;
	}
	return alike && alike == others;
}

static void pardon(struct history *history, const char *port, int64_t drained)
{
	FOR_EACH (past, &history->ports)
		FOR_EACH (rise, &past->rises)
			if (text_is(past->name, port) &&
			    rise_flapped_after(rise, drained - SHARED_SECONDS))
				rise->is_excused = true;
}

void peers_apply_outage(struct observer *o)
{
	struct history *history = &o->verdict->history;
	const struct slurm_node *self = peers_look_is_due(o) ? self_in(o) : NULL;

	FOR_EACH (subject, &o->reason.subjects)
		if (self && others_lost(o, *subject, self->reason_time))
			drains_share(o->arena, &history->drains, o->reason.id, *subject,
				     o->standing->hold.written);
	FOR_EACH (drain, &history->drains)
		if (drain->end == DRAIN_IN_FORCE && drain->shared)
			pardon(history, drain->subject,
			       o->standing->hold.since ? o->standing->hold.since : drain->at);
}

void peers_pardon_capped(struct observer *o)
{
	FOR_EACH (finding, &o->verdict->findings)
		if (finding->severity == SEVERITY_CRITICAL &&
		    others_lost(o, finding->subject, o->situation->real_time))
			pardon(&o->verdict->history, finding->subject, o->verdict->history.now);
}

bool peers_fill_cap(const struct observer *o)
{
	const struct slurm_nodes *cluster = &o->situation->view->cluster;
	struct share_of_nodes cap = o->situation->config->max_drained;
	size_t ours = 0;

	FOR_EACH (node, cluster)
		ours += node->drained && reason_read(o->arena, node->reason).id;
	return cluster->count && ours * (cap.is_percent ? 100 : 1) >=
					 (size_t)cap.count * (cap.is_percent ? cluster->count : 1);
}

/* What a node has at a lower rate, or PCIe speed, than its baseline. */
struct lowered {
	const char *shape; /* its baseline's; NULL if that is not known */
	struct shape rates, speeds;
};

static struct lowered lowered_by(struct arena *arena, const struct tag *tag,
				 struct shortfall shortfall)
{
	struct shape has = shape_parse(arena, shortfall.has), had = shape_parse(arena, tag->shape);

	return (struct lowered){ tag->shape, shape_minus(arena, &has, &had),
				 shape_parse(arena, shortfall.slow_pcie) };
}

/* A job's prolog writes a reason and no comment, and a site may keep the comment to itself. */
static struct lowered lowered_on(struct arena *arena, const struct slurm_node *node)
{
	struct comment comment = comment_read(arena, node->comment);
	struct reason reason =
		reason_read(arena, node->drained && !comment.waits ? node->reason : "");

	return reason.tag.shape ? lowered_by(arena, &reason.tag, reason.shortfall)
				: lowered_by(arena, &comment.tag, comment.shortfall);
}

static bool may_be_fleets(const struct finding *finding)
{
	return finding->severity == SEVERITY_CRITICAL && !finding->is_demanded &&
	       (finding->id == FINDING_RATE_LOW || finding->id == FINDING_PCIE_SLOW);
}

/* As many ports must be at that figure, or a bad cable on another port would pass with them. */
static bool has_too(const struct lowered *other, const struct lowered *own,
		    const struct finding *finding)
{
	bool is_rate = finding->id == FINDING_RATE_LOW, any = false;
	const struct shape *theirs = is_rate ? &other->rates : &other->speeds,
			   *ours = is_rate ? &own->rates : &own->speeds;

	FOR_EACH (level, ours) {
		if (*level != finding->level && !text_is(finding->key, SHAPE_KEY))
			continue;
		if (shape_count(theirs, *level) < shape_count(ours, *level))
			return false;
		any = true;
	}
	return any;
}

/* A node that tells no shape counts as a healthy one of ours, if it has as many CPUs. */
static bool is_fleets(const struct observer *o, const struct lowered *others,
		      const struct lowered *own, const struct finding *finding)
{
	const struct slurm_nodes *cluster = &o->situation->view->cluster;
	const struct slurm_node *self = self_in(o);
	size_t alike = 1, changed = 1;

	for (size_t i = 0; self && i < cluster->count; i++) {
		if (&cluster->at[i] == self ||
		    !(others[i].shape ? text_is(others[i].shape, own->shape)
				      : text_is(cluster->at[i].cpus, self->cpus)))
			continue;
		alike++;
		changed += has_too(&others[i], own, finding);
	}
	return changed >= FLEET_NODES && 2 * changed > alike;
}

/* Returns whether a finding is left that the fleet may yet come to have. */
static bool accept_fleets(struct observer *o)
{
	const struct slurm_nodes *cluster = &o->situation->view->cluster;
	struct history *history = &o->verdict->history;
	struct tag tag = baseline_tag(o->arena, &history->baseline);
	struct lowered own = lowered_by(o->arena, &tag, shortfall_of(o->arena, o->verdict, &tag)),
		       *others = NULL;
	bool any_left = false;

	FOR_EACH (finding, &o->verdict->found) {
		const struct waiver *known =
			waivers_find(o->arena, &history->baseline.waivers, finding->key);

		if (!may_be_fleets(finding) || (known && finding->level >= known->level))
			continue;
		if (!others) {
			others = arena_alloc(o->arena, cluster->count + 1, sizeof(*others));
			for (size_t i = 0; i < cluster->count; i++)
				others[i] = lowered_on(o->arena, &cluster->at[i]);
		}
		if (!is_fleets(o, others, &own, finding)) {
			any_left = true;
			continue;
		}

		struct waiver waiver = waiver_of(finding, o->situation->reading->node->facts.time);
		waiver.is_fleets = true;
		waivers_add(o->arena, &history->baseline.waivers, waiver);
		FOR_EACH (drain, &history->drains)
			drain->shared |= drain->end == DRAIN_IN_FORCE &&
					 text_is(drain->id, waiver.id) &&
					 text_is(drain->subject, waiver.subject);
	}
	return any_left;
}

void peers_apply_fleet(struct observer *o)
{
	enum answer has_cluster = o->situation->view->has_cluster;
	struct hold *hold = &o->standing->hold;
	bool looks_again = has_cluster == YES && accept_fleets(o);

	if (!peers_look_is_due(o) || has_cluster == UNKNOWN)
		return;
	if (has_cluster == YES) {
		looks_again |=
			o->reason.id == FINDING_RATE_LOW || o->reason.id == FINDING_PCIE_SLOW;
		hold->look_at = looks_again ? hold_jittered(o, 50 * MINUTE, 20 * MINUTE) : 0;
		/* The others may be yet to lose the port. */
		if (!drains_count_outages(&o->verdict->history.drains) &&
		    o->verdict->history.now < hold->written + SHARED_SECONDS)
			hold->look_at = hold->written + SHARED_SECONDS;
		hold->failed_looks = 0;
		return;
	}
	hold->failed_looks =
		hold->failed_looks < BACK_OFF_MAX ? hold->failed_looks + 1 : BACK_OFF_MAX;
	hold->look_at = o->verdict->history.now +
			(hold->failed_looks > 1 ? (int64_t)MINUTE << hold->failed_looks : 1);
}
