/* SPDX-License-Identifier: MIT */
/* Whether the ports that the node should have are there, and active. */
#include "lib/health/judge.h"

static bool is_inactive(const struct port *port)
{
	return port_is_candidate(port) && !port_is_active(port) && port->state != PORT_UNKNOWN;
}

static bool is_driverless_hca(const struct config *config, const struct pci *function)
{
	FOR_EACH (pattern, &config->exclude_devices)
		if (pci_matches(function->address, *pattern))
			return false;
	return config->link_layer == LINK_INFINIBAND;
}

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
		if (is_driverless_hca(config, function))
			return 1;
	return has_candidate(node) || config->oneslurm_infiniband;
}

static void report_inactive(const struct judge *judge, const struct port *port,
			    enum severity severity, const char *expectation, const char *hint)
{
	enum finding_id id = port->state == PORT_DOWN ? FINDING_PORT_DOWN : FINDING_PORT_INIT;

	if (findings_find(judge->findings, SEVERITY_INFO, id, port->name))
		return;
	finding_add(judge->arena, judge->findings, severity, id, port->name, "%s, %s; %s%s",
		    port_state_text(judge->arena, port), expectation, port_state_remedy(port), hint)
		->may_pass = port->physical_state != PHYSICAL_DISABLED;
}

static void judge_entry(const struct judge *judge, const char *entry)
{
	bool exists = false, has_our_layer = false, satisfied = false;

	FOR_EACH (port, &judge->node->ports) {
		if (!port_matches(judge->node, port, entry))
			continue;
		exists = true;
		has_our_layer |= port->exclusion != EXCLUDED_LINK_LAYER;
		satisfied |= port_is_candidate(port) && !is_inactive(port);
	}
	if (!exists)
		finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL, FINDING_PORT_MISSING,
			    entry,
			    NAMED_BY_DEVICES
			    ", but no such port exists; look for the card in lspci and dmesg, or "
			    "correct Devices (slurm-ib ports lists the names)");
	else if (!has_our_layer)
		finding_add(
			judge->arena, judge->findings,
			has_candidate(judge->node) ? SEVERITY_WARNING : SEVERITY_CRITICAL,
			FINDING_PORT_MISSING, entry,
			NAMED_BY_DEVICES
			", but its link layer is not %s; set the port's mode, or correct LinkLayer",
			link_layer_name(judge->config->link_layer));
	FOR_EACH (port, &judge->node->ports)
		if (!satisfied && is_inactive(port) && port_matches(judge->node, port, entry))
			report_inactive(judge, port, SEVERITY_CRITICAL,
					"but Devices expects it ACTIVE", "");
}

/* A virtual function goes down when it is set up for a guest. */
static bool host_keeps_link(const struct node *node, const struct port *port)
{
	FOR_EACH (other, &node->ports)
		if (!other->is_virtual_function && port_shares_link(other, port) &&
		    port_is_active_candidate(other))
			return true;
	return false;
}

static void judge_remembered(const struct judge *judge, const struct port_history *known)
{
	const struct port *port = node_port(judge->node, known->name);

	if (!port &&
	    !findings_find(judge->findings, SEVERITY_INFO, FINDING_PORT_MISSING, known->name))
		finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL, FINDING_PORT_MISSING,
			    known->name,
			    EARLIER_PLACE "%s, but was ACTIVE in this boot; look for the card in "
					  "lspci and dmesg; " FORGET_HINT,
			    *known->pci ? known->pci : "this node");
	else if (port && known->was_active && is_inactive(port) &&
		 !host_keeps_link(judge->node, port))
		report_inactive(judge, port, SEVERITY_CRITICAL, "but was ACTIVE in this boot",
				"; " FORGET_HINT);
}

/* A port that is surely needed comes before too-few-ports, and one that may have no cable after. */
static void judge_count(const struct judge *judge)
{
	const struct config *config = judge->config;
	int wanted = judge_min_ports(config, judge->node), candidates = 0, active = 0;
	enum severity severity =
		config->ignore.has[FINDING_TOO_FEW_PORTS] ? SEVERITY_WARNING : SEVERITY_CRITICAL;
	const char *expectation = "expected ACTIVE";

	FOR_EACH (port, &judge->node->ports) {
		candidates += port_is_candidate(port);
		active += port_is_candidate(port) && !is_inactive(port);
	}
	if (active >= wanted)
		return;

	FOR_EACH (port, &judge->node->ports)
		if (is_inactive(port) && (candidates <= wanted || port->state != PORT_DOWN))
			report_inactive(judge, port, severity, expectation, "");
	FOR_EACH (function, &judge->node->driverless)
		if (is_driverless_hca(config, function))
			finding_add(judge->arena, judge->findings, severity, FINDING_HCA_NO_DRIVER,
				    function->address,
				    "this InfiniBand card has no RDMA device; load its driver "
				    "(mlx5_ib or mlx4_ib), and see dmesg if that fails");
	finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL, FINDING_TOO_FEW_PORTS, "node",
		    "%d of %d %s ports are ACTIVE, expected %d; %s", active, candidates,
		    link_layer_name(config->link_layer), wanted,
		    candidates < wanted
			    ? "look for the card in lspci and dmesg, or correct MinPorts"
			    : "slurm-ib check gives the remedy for each of the others");
	FOR_EACH (port, &judge->node->ports)
		if (is_inactive(port))
			report_inactive(judge, port, severity, expectation, "");
}

/* A mistyped wildcard would switch every check off. */
static void note_if_devices_leaves_nothing(const struct judge *judge)
{
	if (has_candidate(judge->node) || judge->findings->count)
		return;
	FOR_EACH (port, &judge->node->ports) {
		if (port->exclusion == EXCLUDED_BY_DEVICES) {
			finding_add(judge->arena, judge->findings, SEVERITY_INFO,
				    FINDING_PORT_MISSING, "Devices",
				    "it matches none of this node's ports, such as %s, so none is "
				    "checked or offered; correct it if that is not meant",
				    port->name);
			return;
		}
	}
}

void judge_presence(const struct judge *judge)
{
	FOR_EACH (entry, &judge->config->devices)
		if (!strpbrk(*entry, "*?[") &&
		    !absent_port_matches(*entry, *entry, &judge->config->exclude_devices))
			judge_entry(judge, *entry);
	FOR_EACH (known, &judge->history->ports)
		judge_remembered(judge, known);
	judge_count(judge);
	note_if_devices_leaves_nothing(judge);
	FOR_EACH (port, &judge->node->ports)
		if (is_inactive(port) && port->state != PORT_DOWN)
			report_inactive(judge, port, SEVERITY_WARNING,
					"though the node can do without it", "");
}
