/* SPDX-License-Identifier: MIT */
/* What a node's comment and drain reason say of it. */
#include "cli/status/cluster.h"

enum {
	WORD_MAX = 100
};

const char *clipped(struct arena *arena, const char *text)
{
	return text && strlen(text) > WORD_MAX ? text_format(arena, "%.*s...", WORD_MAX, text)
					       : text;
}

static void add_finding(struct arena *arena, struct member *member, struct member_finding finding)
{
	finding.id = clipped(arena, finding.id);
	finding.subject = clipped(arena, finding.subject);
	PUSH(arena, &member->findings, finding);
}

static void take_comment(struct arena *arena, const struct comment *comment, struct member *member)
{
	member->health = comment->status == SEVERITY_CRITICAL  ? HEALTH_CRITICAL
			 : comment->status == SEVERITY_WARNING ? HEALTH_WARNING
							       : HEALTH_OK;
	if (!member->findings.count)
		member->cable = clipped(arena, comment->cable);
	FOR_EACH (listed, &comment->findings)
		if (!member->findings.count || !text_is(listed->id, member->findings.at->id) ||
		    !text_is(listed->subject, member->findings.at->subject))
			add_finding(arena, member,
				    (struct member_finding){ listed->id, listed->subject,
							     listed->severity, NULL });
	member->more_findings = comment->more;
	member->shape = clipped(arena, comment->shortfall.has ? comment->shortfall.has
							      : comment->tag.shape);
	member->expected_shape =
		comment->tag.shape ? clipped(arena, comment->tag.shape) : member->shape;
	member->shape_accepted = comment->tag.accepted;
	member->firmware = clipped(arena, comment->firmware);
	member->leaves = comment->leaves;
	member->capped = comment->capped && !member->slurm.drained;
	member->reporting = comment->reporting && !member->slurm.drained;
}

/*
 * A comment that does not know of the drain is older than it: a job's prolog writes none. One that
 * finds no fault while the node waits for repair has not seen the reason's subject recover.
 */
static bool reason_is_the_word(const struct comment *comment)
{
	return comment->waits == WAITS_FOR_NOTHING ||
	       (comment->waits == WAITS_FOR_REPAIR && comment->status != SEVERITY_CRITICAL);
}

static const char *why_unknown(const struct comment *comment, bool held)
{
	if (held && reason_is_the_word(comment))
		return "its drain reason is of a later release";
	switch (comment->kind) {
	case COMMENT_NONE:
		return "no health check has reported";
	case COMMENT_FOREIGN:
		return "its comment is the site's own";
	case COMMENT_UNREADABLE:
		return "its comment is of a later release";
	default:
		return NULL;
	}
}

/* What lapses by itself needs no repair, though only a health check knows when. */
static enum wait wait_of(const struct reason *reason, const struct comment *comment)
{
	if (reason->repeat || reason->has_note)
		return WAITS_FOR_ADMINISTRATOR;
	if (comment->waits)
		return comment->waits;
	return finding_kinds[reason->id].traits & WEAR ? WAITS_FOR_TIME : WAITS_FOR_REPAIR;
}

void member_judge(struct arena *arena, struct member *member, int64_t now)
{
	if (member->listed_twice) {
		member->health = HEALTH_UNKNOWN;
		member->why_unknown =
			"scontrol lists it twice, as another node's comment holds a NodeName= line";
		return;
	}

	struct comment comment = comment_read(arena, member->slurm.comment);
	struct reason reason =
		reason_read(arena, member->slurm.drained ? member->slurm.reason : "");
	bool held = reason.id || reason.has_tag;
	bool by_reason = reason.id && reason_is_the_word(&comment);

	if (by_reason)
		add_finding(arena, member,
			    (struct member_finding){ finding_name(reason.id), reason.subject,
						     SEVERITY_CRITICAL, NULL });
	if (comment.kind == COMMENT_OURS)
		take_comment(arena, &comment, member);
	if (by_reason) {
		member->health = HEALTH_CRITICAL;
		member->shape = NULL;
		member->cable = clipped(arena, reason_cable(arena, &reason));
		if (reason.tag.shape)
			member->expected_shape = clipped(arena, reason.tag.shape);
	} else if ((member->why_unknown = why_unknown(&comment, held))) {
		member->health = HEALTH_UNKNOWN;
	}

	member_list_ports(arena, member, &comment, &reason, by_reason);
	member->repeat = reason.repeat;
	member->has_note = reason.has_note;
	member->waits = held ? wait_of(&reason, &comment) : WAITS_FOR_NOTHING;

	bool is_out = member->slurm.down || member->unresponsive || member->powered_down;
	bool is_old = comment.date && comment.date < now - DAY;
	member->stale = is_out || is_old;
	/* An old fault stays in sight, but an old "ok" says nothing. */
	if (is_out && member->health == HEALTH_OK) {
		member->health = HEALTH_UNKNOWN;
		member->why_unknown = "ok when last checked";
	} else if (is_old && !is_out && !by_reason) {
		member->health = HEALTH_UNKNOWN;
		member->why_unknown = "no health check has reported for over a day";
	}
}

void cluster_judge(struct arena *arena, const struct members *all, int64_t now)
{
	FOR_EACH (member, all)
		member_judge(arena, *member, now);
	leaves_group(arena, all);
	peers_compare(arena, all);
}

const char *cluster_rdma_nodes(struct arena *arena, const struct members *all)
{
	struct members with_ports = { 0 };

	FOR_EACH (each, all) {
		const struct member *member = *each;
		bool has_none = text_is(member->expected_shape, "0");

		/* No port and a finding may be a card that has never worked. */
		if (!member->expected_shape || (has_none && member->findings.count))
			return NULL;
		if (!has_none)
			PUSH(arena, &with_ports, *each);
	}
	return with_ports.count && with_ports.count < all->count ? members_fold(arena, &with_ports)
								 : NULL;
}

/*
 * With a note it is an administrator who holds the node. A resume would lift FAIL, or cancel a
 * reboot.
 */
bool member_is_healed(const struct member *member)
{
	return member->waits > WAITS_FOR_REPAIR && !member->has_note && !member->stale &&
	       !member->slurm.rebooting && !member->slurm.in_fail_state &&
	       (member->health == HEALTH_OK || member->health == HEALTH_WARNING);
}

/* Power saving is no cause for alarm; any other node that is not known is. */
enum severity member_severity(const struct member *member)
{
	if (member->health == HEALTH_OK ||
	    (member->health == HEALTH_UNKNOWN && member->powered_down))
		return SEVERITY_INFO;
	return member->health == HEALTH_CRITICAL ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

const char *health_name(enum health health)
{
	static const char *const names[] = { "ok", "unknown", "warning", "critical" };

	return names[health];
}
