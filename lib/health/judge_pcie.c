/* SPDX-License-Identifier: MIT */
/* Each card's PCIe link, and the path from it to the root. */
#include "lib/health/rules.h"
#include "lib/model/pool.h"

static const struct {
	enum finding_id id;
	const char *unit, *remedy;
} measures[] = {
	[PCIE_WIDTH] = { FINDING_PCIE_NARROW, "lanes", "reseat the card and its riser" },
	[PCIE_SPEED] = { FINDING_PCIE_SLOW, "GT/s",
			 "reseat the card, and check the slot in the BIOS" },
};

static void judge_minimums(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->config;

	if (port->pcie_width && port->pcie_width < config->min_pcie_width)
		REPORT(SEVERITY_CRITICAL, FINDING_PCIE_NARROW,
		       "%d PCIe lanes, expected %d; reseat the card at %s", port->pcie_width,
		       config->min_pcie_width, port->pci.address)
			->is_demanded = true;
	if (port->pcie_speed > 0 && port->pcie_speed < config->min_pcie_speed)
		REPORT(SEVERITY_CRITICAL, FINDING_PCIE_SLOW,
		       "PCIe at %g GT/s, expected %g; reseat the card at %s, and check the slot in "
		       "the BIOS",
		       port->pcie_speed, config->min_pcie_speed, port->pci.address)
			->is_demanded = true;
}

/* Most of the pool's other cards are better, and this one cannot carry its ports' rate. */
static bool holds_the_pool_back(const struct judge *judge, const struct port *port,
				enum pcie_measure measure)
{
	struct pool pool = pool_of(judge->arena, judge->config, judge->node);
	size_t others = 0, better = 0;
	double carried = 0;

	FOR_EACH (member, &pool.ports) {
		const struct port *other = *member;

		if (!port_is_link(judge->node, other))
			continue;
		if (other == port || port_shares_card(port, other)) {
			carried += other->rate;
			continue;
		}
		others++;
		better += other->path[measure].least > port->path[measure].low &&
			  other->path_capacity > port->path_capacity;
	}
	return ports_have(&pool.ports, port) && 2 * better > others && port->path_capacity > 0 &&
	       port->path_capacity < carried;
}

static void report_path(const struct judge *judge, const struct port *port,
			enum pcie_measure measure, enum severity severity, const char *ground)
{
	const struct pcie_path *path = &port->path[measure];
	const char *unit = measures[measure].unit;
	const char *seen = path->ceiling > 0
				   ? text_format(judge->arena,
						 "the PCIe link of %s has %g %s of a possible %g",
						 path->low_at, path->low, unit, path->ceiling)
				   : text_format(judge->arena, "the PCIe path of %s has %g %s",
						 port->pci.address, path->least, unit);

	REPORT(severity, measures[measure].id, "%s%s; %s; " FORGET_HINT, seen, ground,
	       measures[measure].remedy)
		->level = path->least;
}

static void judge_path(const struct judge *judge, const struct port *port,
		       enum pcie_measure measure)
{
	const struct baseline *baseline = &judge->history->baseline;
	const struct known_port *known = baseline_of(baseline, port);
	const struct pcie_path *path = &port->path[measure];
	bool is_under_ceiling =
		path->ceiling > 0 && !(known && known->accepted) && !baseline->inherited.accepted;

	if (findings_find(judge->findings, SEVERITY_INFO, measures[measure].id, port->name))
		return;
	if (known && path->least > 0 && path->least < known->path[measure])
		report_path(judge, port, measure, SEVERITY_CRITICAL,
			    text_format(judge->arena, ", and had %g before", known->path[measure]));
	else if (is_under_ceiling && holds_the_pool_back(judge, port, measure))
		report_path(judge, port, measure, SEVERITY_CRITICAL,
			    ", so unlike the other cards it cannot carry its ports' rate");
	else if (is_under_ceiling && path->both_ends_known)
		report_path(judge, port, measure, SEVERITY_WARNING, "");
}

void judge_pcie(const struct judge *judge)
{
	FOR_EACH (port, &judge->node->ports) {
		if (!port_is_active_candidate(port))
			continue;
		if (judge_has_minimums(judge, port))
			judge_minimums(judge, port);
		for (enum pcie_measure measure = 0; measure < PCIE_MEASURES; measure++)
			judge_path(judge, port, measure);
	}
}
