/* SPDX-License-Identifier: MIT */
/* Whether the ports that ib.conf asks for are there, and active. */
#include <fnmatch.h>

#include "lib/health/rules.h"
#include "lib/model/names.h"

static bool has_candidate(const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port))
			return true;
	return false;
}

int judge_min_ports(const struct config *config, const struct node *node)
{
	if (config->min_ports != UNSET)
		return config->min_ports;
	FOR_EACH (function, &node->driverless)
		if (judge_is_driverless_hca(config, node, function))
			return 1;
	return has_candidate(node) || config->oneslurm_infiniband;
}

static void judge_entry(const struct judge *judge, const char *entry)
{
	bool exists = false, has_our_layer = false, satisfied = false;

	FOR_EACH (port, &judge->node->ports) {
		if (!port_matches(judge->node, port, entry))
			continue;
		exists = true;
		has_our_layer |= port->exclusion != EXCLUDED_LINK_LAYER;
		satisfied |= port_is_candidate(port) && !judge_is_inactive(port);
	}
	if (!exists) {
		struct finding *finding =
			finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL,
				    FINDING_PORT_MISSING, entry,
				    "Devices names it, but no such port exists; look for the card "
				    "in lspci and dmesg, or "
				    "correct Devices (slurm-ib ports lists the names)");

		finding->at_boot = !judge->history->healthy_at;
		finding->is_demanded = true;
	} else if (!has_our_layer) {
		bool is_critical = !has_candidate(judge->node);

		finding_add(judge->arena, judge->findings,
			    is_critical ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			    FINDING_PORT_MISSING, entry,
			    "Devices names it, but its link layer is not %s; set the port's mode, "
			    "or correct LinkLayer",
			    link_layer_name(judge->node->facts.link_layer))
			->is_demanded = is_critical;
	}
	FOR_EACH (port, &judge->node->ports)
		if (!satisfied && judge_is_inactive(port) && port_matches(judge->node, port, entry))
			judge_report_inactive(judge, port, SEVERITY_CRITICAL,
					      "but Devices expects it ACTIVE", BY_CONFIG);
}

void judge_named(const struct judge *judge)
{
	FOR_EACH (entry, &judge->config->devices)
		if (!pattern_has_wildcard(*entry) &&
		    !absent_port_matches(*entry, *entry, &judge->config->exclude_devices))
			judge_entry(judge, *entry);
}

/* A virtual function of a candidate adds no link, and counts only where Devices names it. */
static bool counts(const struct judge *judge, const struct port *port)
{
	FOR_EACH (entry, &judge->config->devices)
		if (!pattern_has_wildcard(*entry) && port_matches(judge->node, port, *entry))
			return port_is_candidate(port);
	return port_is_link(judge->node, port);
}

/*
 * The first finding becomes the reason. So a port that is needed comes before too-few-ports, and
 * one that may have no cable comes after it.
 */
static void judge_minimum(const struct judge *judge)
{
	const struct config *config = judge->config;
	int wanted = judge_min_ports(config, judge->node), candidates = 0, active = 0, unknown = 0;
	enum severity severity = config_ignores(config, FINDING_TOO_FEW_PORTS) ? SEVERITY_WARNING
									       : SEVERITY_CRITICAL;
	const char *expectation = "expected ACTIVE";

	FOR_EACH (port, &judge->node->ports) {
		candidates += counts(judge, port);
		active += counts(judge, port) && port_is_active(port);
		unknown += counts(judge, port) && port->state == PORT_UNKNOWN;
	}
	/* A port that cannot be read has a finding of its own. */
	if (active + unknown >= wanted)
		return;

	FOR_EACH (port, &judge->node->ports)
		if (judge_is_inactive(port) && counts(judge, port) &&
		    (candidates <= wanted || port->state != PORT_DOWN))
			judge_report_inactive(judge, port, severity, expectation, BY_CONFIG);
	FOR_EACH (function, &judge->node->driverless)
		if (judge_is_driverless_hca(config, judge->node, function))
			judge_report_driverless(judge, function->address, severity, BY_CONFIG);

	struct finding *finding = finding_add(
		judge->arena, judge->findings, SEVERITY_CRITICAL, FINDING_TOO_FEW_PORTS, "node",
		"%d of %d %s ports are ACTIVE, expected %d; %s", active, candidates,
		node_network(judge->node), wanted,
		candidates < wanted ? "look for the card in lspci and dmesg, or correct MinPorts"
				    : "slurm-ib check gives the remedy for each of the others");
	finding->at_boot = !judge->history->healthy_at;
	finding->is_demanded = true;
	FOR_EACH (port, &judge->node->ports)
		if (judge_is_inactive(port) && counts(judge, port))
			judge_report_inactive(judge, port, severity, expectation, BY_CONFIG);
}

/* A mistyped wildcard would switch every check off. */
static void note_if_devices_leaves_nothing(const struct judge *judge)
{
	if (has_candidate(judge->node) || findings_fault(judge->findings))
		return;
	FOR_EACH (port, &judge->node->ports) {
		if (port->exclusion == EXCLUDED_BY_DEVICES) {
			finding_add(judge->arena, judge->findings, SEVERITY_WARNING,
				    FINDING_PORT_MISSING, "Devices",
				    "it matches none of this node's ports, such as %s, so none is "
				    "checked or offered; correct it if this is not intended",
				    port->name);
			return;
		}
	}
}

void judge_count(const struct judge *judge)
{
	judge_minimum(judge);
	note_if_devices_leaves_nothing(judge);
	FOR_EACH (port, &judge->node->ports)
		if (judge_is_inactive(port) && port->state != PORT_DOWN)
			judge_report_inactive(judge, port, SEVERITY_WARNING,
					      "though this port is not required", BY_NOTHING);
}

/* The name of a port or an interface that the pattern misses only by its case; or NULL. */
static const char *near_miss(struct arena *arena, const struct node *node, const char *pattern)
{
	struct strings names = { 0 };
	const char *found = NULL;

	FOR_EACH (port, &node->ports)
		PUSH(arena, &names, strchr(pattern, ':') ? port->name : port->device);
	FOR_EACH (interface, &node->interfaces)
		PUSH(arena, &names, interface->name);
	FOR_EACH (name, &names) {
		if (fnmatch(pattern, *name, FNM_NOESCAPE) == 0)
			return NULL;
		if (!found && fnmatch(pattern, *name, FNM_NOESCAPE | FNM_CASEFOLD) == 0)
			found = *name;
	}
	return found;
}

static void judge_name(const struct judge *judge, const char *key, const char *pattern)
{
	const char *name = pattern ? near_miss(judge->arena, judge->node, pattern) : NULL;

	if (name)
		finding_add(
			judge->arena, judge->findings, SEVERITY_WARNING, FINDING_CONFIG_LINE, key,
			"%s matches nothing, though this node has %s; correct its case in ib.conf",
			pattern, name);
}

void judge_spelling(const struct judge *judge)
{
	const struct config *config = judge->config;

	FOR_EACH (entry, &config->devices)
		judge_name(judge, "Devices", *entry);
	FOR_EACH (entry, &config->exclude_devices)
		judge_name(judge, "ExcludeDevices", *entry);
	FOR_EACH (entry, &config->ignore)
		judge_name(judge, "Ignore", entry->device);
	FOR_EACH (entry, &config->critical)
		judge_name(judge, "Critical", entry->device);
	judge_name(judge, "IPoIBInterface", config->ipoib_interface);
	judge_name(judge, "EthernetInterface", config->ethernet_interface);
}
