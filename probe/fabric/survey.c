/* SPDX-License-Identifier: MIT */
#include "probe/fabric/survey.h"

#include <sys/param.h>

#include "lib/base/clock.h"

enum {
	DATAGRAMS_MAX = 10, /* every try counts; a walk has its own */
	TRIES = 3,
	DOUBLINGS_MAX = 7 /* of ten minutes: about a day */
};

struct survey {
	const struct wire *wire;
	struct cable *cable;
	int64_t now, next_due;
	struct route to_peer;
	struct node_info peer;
	int datagrams_left;
	uint32_t id;
	bool out_of_time, was_forbidden;
	struct mad reply;
};

static bool ask(struct survey *survey, struct mad request, int tries)
{
	const struct wire *wire = survey->wire;
	enum mad_outcome outcome = MAD_LOST;

	while (outcome == MAD_LOST && tries-- > 0 && survey->datagrams_left > 0) {
		survey->out_of_time = clock_now() + REPLY_MS / 1e3 > wire->deadline;
		if (survey->out_of_time)
			break;
		survey->datagrams_left--;
		mad_set_id(&request, ++survey->id);

		size_t length = wire->exchange(wire->context, &request, &survey->reply);
		survey->was_forbidden = length == WIRE_FORBIDDEN;
		outcome = survey->was_forbidden ? MAD_REFUSED
						: mad_check(&request, &survey->reply, length);
	}
	return outcome == MAD_ANSWERED;
}

static bool ask_node(struct survey *survey, struct route route, int tries, struct node_info *node)
{
	return ask(survey, mad_directed(route, MAD_NODE_INFO, 0), tries) &&
	       mad_node_info(&survey->reply, node) == 0;
}

static bool ask_port(struct survey *survey, struct route route, int number, struct port_info *port)
{
	return ask(survey, mad_directed(route, MAD_PORT_INFO, number), TRIES) &&
	       mad_port_info(&survey->reply, port) == 0;
}

/*
 * A switch that wants an M_Key reports each query to its manager. So a question that got no answer
 * has one try from then on, and each miss doubles the wait.
 */
static int tries_after(int misses)
{
	return misses ? 1 : TRIES;
}

/* Counts a miss, and returns when to ask again. */
static int64_t back_off(const struct survey *survey, int *misses)
{
	int doublings = MIN(*misses, DOUBLINGS_MAX);

	*misses = doublings + 1;
	return survey->now + ((survey->next_due - survey->now) << doublings);
}

/* Drops all that was learned from the fabric. */
static void forget_peer(struct cable *cable)
{
	*cable = (struct cable){ .manager.lid = cable->manager.lid,
				 .rate = cable->rate,
				 .link_downed = cable->link_downed };
}

static void note_peer(struct survey *survey)
{
	struct cable *cable = survey->cable;
	uint64_t guid = survey->peer.is_switch ? survey->peer.guid : 0;
	int port = guid ? survey->peer.entry_port : 0;

	if (guid != cable->switch_guid)
		forget_peer(cable);
	if (port != cable->switch_port)
		cable_forget_condition(cable);
	cable->switch_guid = guid;
	cable->switch_port = port;
	cable->misses = 0;
	cable->has_answered = true;
	cable->obstacle = OBSTACLE_NONE;
}

static bool has_manager(const struct cable *cable)
{
	return cable->manager.lid != 0 && cable->manager.lid < UINT16_MAX;
}

static bool ask_administrator(struct survey *survey, int tries)
{
	int lid = (int)survey->cable->manager.lid;

	return ask(survey, mad_routed(MAD_ADMINISTRATION, lid, MAD_CLASS_PORT_INFO, 0), tries);
}

static void note_manager(struct survey *survey, bool answers)
{
	struct cable *cable = survey->cable;

	if (answers) {
		cable->silent_since = 0;
		cable->cut_off = false;
	} else if (survey->out_of_time) {
		return;
	} else if (!cable->silent_since || cable->silent_since > survey->now) {
		cable->silent_since = survey->now;
		cable->walk_due = true;
	}
	cable->manager_asked = survey->now;
}

/* Where SMInfo is filtered, the manager's subnet administrator still shows that it lives. */
static void ask_manager(struct survey *survey)
{
	struct cable *cable = survey->cable;
	int lid = (int)cable->manager.lid;

	if (!has_manager(cable))
		return;

	bool answers = ask(survey, mad_routed(MAD_ROUTED, lid, MAD_SM_INFO, 0), TRIES);
	if (answers && mad_master_guid(&survey->reply))
		cable->manager.guid = mad_master_guid(&survey->reply);
	note_manager(survey, answers || ask_administrator(survey, 1));
}

/* A fabric may ignore a virtual function's queries, so silence counts only after an answer. */
static void survey_without_qp0(struct survey *survey)
{
	struct cable *cable = survey->cable;
	bool answers = has_manager(cable) && ask_administrator(survey, tries_after(cable->misses));

	if (survey->out_of_time)
		return;
	if (!answers && !cable->has_answered) {
		cable->due_at = back_off(survey, &cable->misses);
		return;
	}
	cable->has_answered = true;
	cable->misses = 0;
	note_manager(survey, answers);
	if (cable->due_at <= survey->now)
		cable->due_at = survey->next_due;
}

static void ask_counters(struct survey *survey, int switch_lid)
{
	struct far_errors *errors = &survey->cable->errors;
	int port = survey->cable->switch_port, counts[FAR_COUNTERS];

	if (!switch_lid || errors->due_at > survey->now || !survey->datagrams_left)
		return;
	if (ask(survey, mad_routed(MAD_PERFORMANCE, switch_lid, MAD_PORT_COUNTERS, port),
		tries_after(errors->misses)) &&
	    mad_counters(&survey->reply, port, counts) == 0) {
		errors->misses = 0;
		cable_count_errors(errors, counts, survey->now);
	} else if (!survey->out_of_time) {
		errors->due_at = back_off(survey, &errors->misses);
	}
}

static void ask_about_link(struct survey *survey)
{
	struct cable *cable = survey->cable;
	struct port_info near, far, base;

	if (ask(survey, mad_directed(survey->to_peer, MAD_NODE_DESCRIPTION, 0), TRIES))
		mad_description(&survey->reply, cable->switch_name);
	/* A switch keeps its LID and its capabilities in port 0. */
	if (!ask_port(survey, survey->to_peer, 0, &base))
		return;
	if (ask_port(survey, survey->to_peer, cable->switch_port, &far) && !far.is_down &&
	    ask_port(survey, (struct route){ 0 }, survey->to_peer.ports[0], &near) &&
	    !near.is_down) {
		far.speeds_valid = base.speeds_valid;
		mad_link_modes(&near, &far, cable);
	}
	ask_counters(survey, base.lid);
}

static enum answer is_uplink(struct survey *survey, int number)
{
	struct route beyond = { 2, { survey->to_peer.ports[0], number } };
	struct port_info port;
	struct node_info neighbour;

	if (number == survey->peer.entry_port)
		return NO;
	survey->datagrams_left = 2 * TRIES;
	if (!ask_port(survey, survey->to_peer, number, &port))
		return UNKNOWN;
	if (port.is_down)
		return NO;
	if (!ask_node(survey, beyond, TRIES, &neighbour))
		return UNKNOWN;
	return neighbour.is_adapter ? NO : YES;
}

/*
 * Searches the switch's ports for an uplink. It starts with the last one seen, and then the
 * highest.
 */
static void walk_switch(struct survey *survey)
{
	struct cable *cable = survey->cable;
	enum answer known = cable->uplink ? is_uplink(survey, cable->uplink) : NO;
	bool found = known == YES, all_told = known != UNKNOWN;

	if (cable->cut_off && !found)
		return;
	for (int number = survey->peer.ports; number > 0 && !found; number--) {
		enum answer answer = number == cable->uplink ? NO : is_uplink(survey, number);

		all_told &= answer != UNKNOWN;
		found = answer == YES;
		cable->uplink = found ? number : cable->uplink;
	}
	cable->cut_off = cable->silent_since && all_told && !found;
}

/* Returns whether the far end of the cable has answered. */
static bool ask_peer(struct survey *survey)
{
	struct cable *cable = survey->cable;

	if (ask_node(survey, survey->to_peer, tries_after(cable->misses), &survey->peer)) {
		note_peer(survey);
		return true;
	}
	if (survey->was_forbidden) {
		forget_peer(cable);
		cable->obstacle = OBSTACLE_NO_QP0;
	} else if (!survey->out_of_time) {
		cable->due_at = back_off(survey, &cable->misses);
		cable->obstacle = OBSTACLE_UNANSWERED;
	}
	return false;
}

void survey_port(const struct wire *wire, struct port *port, int64_t now, int64_t next_due)
{
	struct cable *cable = &port->cable;
	struct survey survey = { .wire = wire,
				 .cable = cable,
				 .now = now,
				 .next_due = next_due,
				 .to_peer = { 1, { port->number } },
				 .datagrams_left = DATAGRAMS_MAX };

	/* A silent manager counts only while the switch answers, so the switch is asked first. */
	if (cable->obstacle == OBSTACLE_NO_QP0 || !ask_peer(&survey)) {
		if (cable->obstacle == OBSTACLE_NO_QP0)
			survey_without_qp0(&survey);
		return;
	}
	ask_manager(&survey);

	bool is_due = cable->due_at <= now;
	if (cable->switch_guid && is_due)
		ask_about_link(&survey);
	if (survey.out_of_time)
		return;
	if (is_due)
		cable->due_at = next_due;
	if (cable->switch_guid &&
	    (cable->walk_due || (is_due && cable->silent_since && cable->uplink)))
		walk_switch(&survey);
	cable->walk_due = survey.out_of_time && cable->silent_since;
}
