/* SPDX-License-Identifier: MIT */
#include "probe/fabric/survey.h"

#include "lib/base/clock.h"

enum {
	DATAGRAMS_MAX = 10, /* every try counts; a walk has its own */
	TRIES = 3,
	BACK_OFF_SECONDS = 3600
};

struct survey {
	const struct wire *wire;
	struct cable *cable;
	int64_t now;
	struct route to_peer;
	struct node_info peer;
	int datagrams_left;
	uint32_t id;
	bool out_of_time;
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
		outcome = mad_check(&request, &survey->reply, length);
	}
	return outcome == MAD_ANSWERED;
}

static bool ask_node(struct survey *survey, struct route route, struct node_info *node)
{
	return ask(survey, mad_directed(route, MAD_NODE_INFO, 0), TRIES) &&
	       mad_node_info(&survey->reply, node) == 0;
}

static bool ask_port(struct survey *survey, struct route route, int number, struct port_info *port)
{
	return ask(survey, mad_directed(route, MAD_PORT_INFO, number), TRIES) &&
	       mad_port_info(&survey->reply, port) == 0;
}

/*
 * A switch that wants an M_Key reports each query to its manager, so a silent one is asked less
 * often.
 */
static void note_no_answer(struct survey *survey, int64_t next_due)
{
	struct cable *cable = survey->cable;

	cable->due_at =
		cable->obstacle == OBSTACLE_UNANSWERED ? next_due + BACK_OFF_SECONDS : next_due;
	cable->obstacle = cable->has_answered ? OBSTACLE_UNANSWERED : OBSTACLE_REFUSED;
}

static void note_peer(struct survey *survey)
{
	struct cable *cable = survey->cable;
	uint64_t guid = survey->peer.is_switch ? survey->peer.guid : 0;
	int port = guid ? survey->peer.entry_port : 0;

	if (guid != cable->switch_guid)
		*cable = (struct cable){ .switch_guid = guid,
					 .manager.lid = cable->manager.lid,
					 .rate = cable->rate,
					 .link_downed = cable->link_downed };
	if (port != cable->switch_port)
		cable_forget_condition(cable);
	cable->switch_port = port;
	cable->has_answered = true;
	cable->obstacle = OBSTACLE_NONE;
}

/* Where SMInfo is filtered, the manager's subnet administrator still shows that it lives. */
static void ask_manager(struct survey *survey)
{
	struct cable *cable = survey->cable;
	int lid = (int)cable->manager.lid;

	if (cable->manager.lid == 0 || cable->manager.lid >= UINT16_MAX)
		return;

	bool answers = ask(survey, mad_routed(MAD_ROUTED, lid, MAD_SM_INFO, 0), TRIES);
	if (answers && mad_master_guid(&survey->reply))
		cable->manager.guid = mad_master_guid(&survey->reply);
	if (answers ||
	    ask(survey, mad_routed(MAD_ADMINISTRATION, lid, MAD_CLASS_PORT_INFO, 0), 1)) {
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

static void ask_about_link(struct survey *survey)
{
	struct cable *cable = survey->cable;
	struct port_info near, far, base;
	int counts[FAR_COUNTERS];

	if (ask(survey, mad_directed(survey->to_peer, MAD_NODE_DESCRIPTION, 0), TRIES))
		mad_description(&survey->reply, cable->switch_name);
	/* A switch keeps its LID and its capabilities in port 0. */
	if (!ask_port(survey, survey->to_peer, 0, &base))
		return;
	if (ask_port(survey, survey->to_peer, cable->switch_port, &far) && !far.is_down &&
	    ask_port(survey, (struct route){ 0 }, survey->to_peer.ports[0], &near) &&
	    !near.is_down) {
		far.has_extended_speeds = base.has_extended_speeds;
		mad_link_modes(&near, &far, cable);
	}
	if (base.lid &&
	    ask(survey,
		mad_routed(MAD_PERFORMANCE, base.lid, MAD_PORT_COUNTERS, cable->switch_port),
		TRIES) &&
	    mad_counters(&survey->reply, cable->switch_port, counts) == 0)
		cable_count_errors(&cable->errors, counts, survey->now);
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
	if (!ask_node(survey, beyond, &neighbour))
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

void survey_port(const struct wire *wire, struct port *port, int64_t now, int64_t next_due)
{
	struct cable *cable = &port->cable;
	struct survey survey = { .wire = wire,
				 .cable = cable,
				 .now = now,
				 .to_peer = { 1, { port->number } },
				 .datagrams_left = DATAGRAMS_MAX };

	/* A silent manager counts only while the switch answers, so the switch is asked first. */
	if (!ask_node(&survey, survey.to_peer, &survey.peer)) {
		if (!survey.out_of_time)
			note_no_answer(&survey, next_due);
		return;
	}
	note_peer(&survey);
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
