/* SPDX-License-Identifier: MIT */
#include "cli/status/rows.h"

#include <stdlib.h>

#include "cli/status/hostlist.h"

const char *member_slurm_state(const struct member *member)
{
	if (member->powered_down)
		return "powered down";
	if (member->slurm.down)
		return "down";
	if (member->unresponsive)
		return "no response";
	if (member->slurm.drained)
		return "drained";
	if (member->slurm.in_fail_state)
		return "failing";
	return member->in_partition ? "in use" : "no partition";
}

static bool is_about(const struct faulty_port *port, const struct member_finding *finding)
{
	return text_is(port->finding.id, finding->id) &&
	       text_is(port->finding.subject, finding->subject);
}

/* The port of its first finding, if that port's switch is known; else NULL. */
static const struct faulty_port *first_port(const struct member *member)
{
	FOR_EACH (port, &member->ports)
		if (member->findings.count && is_about(port, member->findings.at) &&
		    port->switch_name)
			return port;
	return NULL;
}

/* Whether the port has the same finding as the first, on the same switch. */
static bool is_like(const struct faulty_port *port, const struct faulty_port *first)
{
	return first && text_is(port->finding.id, first->finding.id) &&
	       text_is(port->switch_name, first->switch_name);
}

/* Words on a switch, if there are any, stand for all the findings that are like the first. */
static const char *findings_text(struct arena *arena, const struct member *member,
				 const char *on_switch)
{
	const struct faulty_port *first = on_switch ? first_port(member) : NULL;
	int more = member->more_findings;
	struct text text = { 0 };

	if (first)
		text_add_item(arena, &text, "", on_switch);
	FOR_EACH (port, &member->ports)
		more -= is_like(port, first);
	FOR_EACH (finding, &member->findings) {
		bool is_told = false;

		FOR_EACH (port, &member->ports)
			is_told |= is_about(port, finding) && is_like(port, first);
		more += is_told;
		if (is_told)
			continue;
		text_add_item(arena, &text, "; ", finding->id);
		if (finding->message)
			text_add(arena, &text, ": %s", finding->message);
		else
			text_add(arena, &text, " %s", finding->subject);
		if (member->cable && finding == member->findings.at && !finding->message)
			text_add(arena, &text, ", cable to %s", member->cable);
	}
	if (more > 0)
		text_add_item(arena, &text, "; ", text_format(arena, "%d more", more));
	return text_string(&text);
}

/* What becomes of the node, where there is something to say. */
static const char *outlook(const struct member *member)
{
	if (member->has_note)
		return "held by a note in its reason";
	if (member->repeat)
		return member->repeat == THIRD_IN_A_DAY
			       ? "third drain in a day, waits for an administrator"
			       : "second time in seven days, waits for an administrator";
	if (member->waits == WAITS_FOR_ADMINISTRATOR)
		return "waits for an administrator";
	if (member->waits == WAITS_FOR_TIME)
		return member->stale ? "drained until it is checked again" : "returns by itself";
	if (member->waits == WAITS_FOR_REPAIR)
		return "waits for repair";
	if (member->capped)
		return "MaxDrained keeps it in service";
	return member->reporting ? "Action=report keeps it in service" : NULL;
}

static const char *detail_of(struct arena *arena, const struct member *member,
			     const char *on_switch)
{
	const char *findings = findings_text(arena, member, on_switch);
	struct text text = { 0 };

	if (member->why_unknown)
		text_add_item(arena, &text, "", member->why_unknown);
	else if (*findings)
		text_add(arena, &text, "%s%s", member->stale ? "when last checked: " : "",
			 findings);
	if (outlook(member))
		text_add_item(arena, &text, "; ", outlook(member));
	if (text.length || !member->shape)
		return text_printable(arena, text_string(&text));
	return text_is(member->shape, "0") ? "no InfiniBand or RoCE"
					   : text_printable(arena, member->shape);
}

/* What the nodes have in common. It names the device too, if that is asked for and the same. */
static const char *shared_detail(struct arena *arena, const struct members *members,
				 bool with_device)
{
	const struct faulty_port *first = first_port(members->at[0]);

	if (!first)
		return detail_of(arena, members->at[0], NULL);
	FOR_EACH (member, members)
		FOR_EACH (port, &(*member)->ports)
			with_device &= !is_like(port, first) ||
				       text_is(port->finding.subject, first->finding.subject);
	return detail_of(arena, members->at[0],
			 text_format(arena, "%s%s%s, cables to %s", first->finding.id,
				     with_device ? " " : "",
				     with_device ? first->finding.subject : "",
				     first->switch_name));
}

static int compare_words(const struct row *a, const struct row *b)
{
	int order = (int)a->health - (int)b->health;

	if (!order)
		order = strcmp(a->slurm, b->slurm);
	return order ? order : strcmp(a->key, b->key);
}

static int compare_first_nodes(const struct row *a, const struct row *b)
{
	return hostlist_compare(a->members.at[0]->name, b->members.at[0]->name);
}

static int equal_rows_together(const void *a, const void *b)
{
	int order = compare_words(a, b);

	return order ? order : compare_first_nodes(a, b);
}

/* Among rows of one status, a node that we hold is the worse. */
static int worst_last(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = (int)a->health - (int)b->health;

	if (!order)
		order = !b->members.at[0]->waits - !a->members.at[0]->waits;
	return order ? order : compare_first_nodes(a, b);
}

struct rows rows_of(struct arena *arena, const struct members *members)
{
	struct rows each = { 0 }, rows = { 0 };

	FOR_EACH (member, members) {
		struct row row = { { member, 1, 0 },
				   member_slurm_state(*member),
				   .health = (*member)->health };

		row.key = shared_detail(arena, &row.members, false);
		PUSH(arena, &each, row);
	}
	SORT(&each, equal_rows_together);
	FOR_EACH (row, &each)
		if (rows.count && !compare_words(row, &rows.at[rows.count - 1]))
			PUSH(arena, &rows.at[rows.count - 1].members, *row->members.at);
		else
			PUSH(arena, &rows, *row);
	FOR_EACH (row, &rows)
		row->detail = row->members.count > 1 ? shared_detail(arena, &row->members, true)
						     : detail_of(arena, row->members.at[0], NULL);
	SORT(&rows, worst_last);
	return rows;
}

struct topology topology_of(struct arena *arena, const struct members *members)
{
	struct topology topology = { 0 };
	size_t groups = 0;

	FOR_EACH (member, members)
		if ((*member)->group > groups)
			groups = (*member)->group;

	size_t *places = arena_alloc(arena, groups + 1, sizeof(*places)); /* from 1 */
	FOR_EACH (member, members) {
		size_t *place = &places[(*member)->group];

		if (!(*member)->group) {
			PUSH(arena, &topology.unplaced, *member);
			continue;
		}
		if (!*place) {
			PUSH(arena, &topology, (struct members){ 0 });
			*place = topology.count;
		}
		PUSH(arena, &topology.at[*place - 1], *member);
	}
	return topology;
}
