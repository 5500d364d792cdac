/* SPDX-License-Identifier: MIT */
/* What the switch and the subnet manager have said of each port. Silence alone is no finding. */
#include <inttypes.h>

#include "lib/health/rules.h"

static bool has_finding(const struct judge *judge, enum finding_id id, const struct port *port)
{
	return findings_find(judge->findings, SEVERITY_WARNING, id, port->name);
}

static void judge_manager(const struct judge *judge, const struct port *port)
{
	const struct cable *cable = &port->cable;
	const struct known_port *known = baseline_of(&judge->history->baseline, port);
	bool had_uplink = cable->uplink || (known && known->had_uplink);

	if (!cable->silent_since || !cable->manager_asked)
		return;
	if (cable->cut_off && had_uplink)
		REPORT(SEVERITY_CRITICAL, FINDING_PORT_ISOLATED,
		       "ACTIVE, but no subnet manager answers, and its switch has lost every link "
		       "to other switches; check the switch's uplinks");
	else if (cable->manager_asked - cable->silent_since >= FAILOVER_SECONDS)
		REPORT(SEVERITY_WARNING, FINDING_SM_SILENT,
		       "no subnet manager has answered at LID %" PRIu64
		       " for two minutes or more, so a link that goes down will stay down; check "
		       "opensm %s",
		       cable->manager.lid,
		       cable->obstacle == OBSTACLE_NO_QP0 ? "and the switch's uplinks"
							  : "with sminfo");
}

static void judge_mode(const struct judge *judge, const struct port *port)
{
	struct link_mode mode = port->cable.mode, best = port->cable.best_mode;
	double rate = link_mode_rate(mode);
	/* An HDR100 card enables both 4X and HDR, but runs at 4X EDR or at 2X HDR. */
	bool is_half_rate_card = 2 * rate == link_mode_rate(best) && port->cable.top_rate <= rate;

	if (rate > 0 && (mode.lanes < best.lanes || mode.speed < best.speed) &&
	    !is_half_rate_card && !has_finding(judge, FINDING_RATE_LOW, port))
		REPORT(SEVERITY_WARNING, FINDING_RATE_LOW,
		       "the link runs at %s, but both of its ends enable %s; unless the cable is a "
		       "slower kind, reseat or replace it",
		       link_mode_text(judge->arena, mode), link_mode_text(judge->arena, best));
}

static void judge_far_errors(const struct judge *judge, const struct port *port)
{
	const struct far_errors *errors = &port->cable.errors;

	if (errors->excess && !has_finding(judge, FINDING_LINK_ERRORS, port))
		REPORT(SEVERITY_WARNING, FINDING_LINK_ERRORS,
		       "the switch's end counted %d %s lately; clean or reseat the cable",
		       errors->excess, error_names[errors->excess_of]);
}

static void judge_move(const struct judge *judge, const struct port *port)
{
	const struct known_port *known = baseline_of(&judge->history->baseline, port);

	if (!known || !known->is_expected)
		return;

	const char *home = known->home_cable && judge->config->fabric ? known->home_cable : NULL;
	bool has_new_prefix = port->subnet_prefix != known->fabric.prefix;
	if (known->has_left)
		REPORT(SEVERITY_CRITICAL, FINDING_CABLE_MOVED,
		       "it has left the fabric of the other ports, and has another subnet %s; put "
		       "the cable back%s%s; " FORGET_HINT,
		       has_new_prefix ? "prefix" : "manager", home ? " into " : "",
		       home ? home : "")
			->is_transient = has_new_prefix;
	else if (home && known->switch_guid != known->home_switch)
		REPORT(SEVERITY_WARNING, FINDING_CABLE_MOVED,
		       "it is on another switch than before; put the cable back into "
		       "%s; " FORGET_HINT,
		       home);
}

void judge_fabric(const struct judge *judge)
{
	FOR_EACH (port, &judge->node->ports) {
		if (!port_is_active_candidate(port))
			continue;
		judge_move(judge, port);
		judge_manager(judge, port);
		judge_mode(judge, port);
		judge_far_errors(judge, port);
	}
}

void judge_name_cables(const struct judge *judge)
{
	FOR_EACH (finding, judge->findings) {
		struct cable cable =
			baseline_cable(&judge->history->baseline, judge->node, finding->subject);

		if (cable.switch_guid && judge->config->fabric)
			finding->message =
				text_format(judge->arena, "%s" CABLE_TO "%s", finding->message,
					    cable_text(judge->arena, &cable));
	}
}
