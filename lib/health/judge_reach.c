/* SPDX-License-Identifier: MIT */
/* What the last self-test of each port has shown. */
#include "lib/health/rules.h"

/* With two cards, the test cannot tell which end is at fault. */
static const char *other_suspects(const struct judge *judge, const struct known_port *known)
{
	struct text names = { 0 };

	FOR_EACH (other, &judge->history->baseline.ports)
		if (other != known && other->reach > REACH_NEVER && known->partners &&
		    strstr(known->partners, known_id(judge->arena, other)))
			text_add_item(judge->arena, &names, ",", other->name);
	return names.length ? text_format(judge->arena, ", or %s is at fault", names.at) : "";
}

void judge_reach(const struct judge *judge)
{
	bool is_apart = false;

	FOR_EACH (known, &judge->history->baseline.ports) {
		const struct port *port = known->now;

		if (!known_is_active(known))
			continue;
		is_apart |= known->reach == REACH_NEVER;
		if (known->reach > REACH_NEVER)
			REPORT(known->reach == REACH_DEAD ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			       FINDING_NO_TRAFFIC,
			       "ACTIVE, but %s%s; %s, then run slurm-ib selftest",
			       known->damages_data ? "data sent through it arrives damaged"
			       : known->partners   ? "it no longer reaches the node's other ports"
						   : "it reaches none of the node's other ports",
			       other_suspects(judge, known),
			       known->damages_data
				       ? "test the card and the node's memory"
				       : "check the cable, the switch port and its routes");
	}
	if (is_apart)
		finding_add(
			judge->arena, judge->findings, SEVERITY_INFO, FINDING_NO_TRAFFIC, "node",
			"its ports have never reached each other, so the self-test proves nothing; "
			"the rails may not be joined, so test them with slurm-ib sweep");
}
