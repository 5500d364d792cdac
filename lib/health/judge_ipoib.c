/* SPDX-License-Identifier: MIT */
/* The IPoIB interface that the site requires, any other that is in use, and bonds. */
#include "lib/health/rules.h"
#include "lib/model/ipoib.h"

/* "10.20.0.11/24, 10.20.1.11/24", or NULL. */
static const char *addresses_of(const struct judge *judge, const struct interface *interface)
{
	struct text list = { 0 };

	FOR_EACH (address, &judge->node->addresses)
		if (text_is(address->interface, interface->name))
			text_add_item(judge->arena, &list, ", ",
				      ipv4_format(judge->arena, address->ipv4));
	return list.at;
}

static void report_down(const struct judge *judge, const struct interface *interface,
			enum severity severity)
{
	struct finding *finding;

	if (interface->is_up == NO)
		finding = finding_add(judge->arena, judge->findings, severity, FINDING_IPOIB_DOWN,
				      interface->name,
				      "administratively down, expected up; run ip link set %s up",
				      interface->name);
	else
		finding = finding_add(judge->arena, judge->findings, severity, FINDING_IPOIB_DOWN,
				      interface->name,
				      "no carrier, expected up; check its port, and that the "
				      "subnet manager allows IPoIB in its partition");
	finding->is_transient = interface->is_up != NO;
}

static void report_missing(const struct judge *judge)
{
	struct text present = { 0 };

	FOR_EACH (interface, &judge->node->interfaces)
		if (interface->kind == INTERFACE_IPOIB)
			text_add_item(judge->arena, &present, ", ", interface->name);
	finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL, FINDING_IPOIB_MISSING,
		    ipoib_expected_name(judge->config), "no such IPoIB interface; %s",
		    present.length
			    ? text_format(judge->arena, "this node has %s: correct IPoIBInterface",
					  present.at)
			    : "this node has none: run modprobe ib_ipoib");
}

/* Any Ethernet address will do, since which of them comes first can change after boot. */
static bool has_derived_address(const struct judge *judge, const struct interface *interface)
{
	FOR_EACH (source, &judge->node->addresses) {
		struct ipv4 derived;

		if (!ipoib_is_source(judge->config, judge->node, source) ||
		    ipv4_derive(judge->config->ipoib_subnet, source->ipv4.address, &derived))
			continue;
		FOR_EACH (own, &judge->node->addresses)
			if (text_is(own->interface, interface->name) &&
			    own->ipv4.address == derived.address &&
			    own->ipv4.prefix == derived.prefix)
				return true;
	}
	return false;
}

static void judge_address(const struct judge *judge, const struct interface *interface)
{
	struct arena *arena = judge->arena;
	const char *seen = addresses_of(judge, interface);
	const char *problem = "no IPv4 address, expected one; give it one, or unset IPoIBInterface";
	const struct address *source;
	struct ipv4 derived;

	if (judge->config->ipoib_subnet.prefix ? has_derived_address(judge, interface)
					       : seen != NULL)
		return;
	if (judge->config->ipoib_subnet.prefix &&
	    !(problem = ipoib_derive(arena, judge->config, judge->node, &derived, &source)))
		problem = text_format(arena,
				      "has %s, expected %s (from %s on %s); set that, or run "
				      "slurm-ib ipoib --netplan and netplan apply",
				      seen ? seen : "no IPv4 address", ipv4_format(arena, derived),
				      ipv4_format_address(arena, source->ipv4.address),
				      source->interface);
	/* A network manager adds the address only once there is a carrier. */
	finding_add(arena, judge->findings, SEVERITY_CRITICAL, FINDING_IPOIB_ADDRESS,
		    interface->name, "%s", problem)
		->is_transient = !seen;
}

/* Settings for the whole cluster's IPoIB mean no node that was found to have only RoCE. */
static bool is_roce_by_itself(const struct judge *judge)
{
	FOR_EACH (port, &judge->node->ports)
		if (port->is_adapter && port->link_layer == LINK_INFINIBAND)
			return false;
	return judge->node->facts.link_layer != judge->config->link_layer;
}

static const struct interface *judge_required(const struct judge *judge)
{
	const struct config *config = judge->config;
	const struct interface *interface = ipoib_interface(config, judge->node);

	if ((!config->ipoib_subnet.prefix && !config->ipoib_interface) ||
	    !judge_min_ports(config, judge->node) || is_roce_by_itself(judge))
		return NULL;
	if (!interface)
		report_missing(judge);
	if (interface && !interface_works(interface))
		report_down(judge, interface, SEVERITY_CRITICAL);
	if (interface && judge->node->facts.addresses_known)
		judge_address(judge, interface);
	return interface;
}

static bool is_in_a_candidates_bond(const struct node *node, const struct interface *member)
{
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port) && text_is(port->netdev, member->master))
			return true;
	FOR_EACH (other, &node->interfaces)
		if (text_is(other->master, member->master) && other->port != NO_PORT &&
		    port_is_candidate(&node->ports.at[other->port]))
			return true;
	return false;
}

/* A bond stays up while any member is. */
static void judge_bonds(const struct judge *judge)
{
	FOR_EACH (member, &judge->node->interfaces)
		if (*member->master && !interface_works(member) &&
		    is_in_a_candidates_bond(judge->node, member))
			finding_add(judge->arena, judge->findings, SEVERITY_WARNING,
				    FINDING_BOND_DEGRADED, member->name,
				    "this member of %s is down; check its cable and switch port, "
				    "or take it out of the bond",
				    member->master);
}

void judge_ipoib(const struct judge *judge)
{
	size_t first = judge->findings->count;
	const struct interface *required = judge_required(judge);

	for (size_t i = first; i < judge->findings->count; i++)
		judge->findings->at[i].is_demanded = true;
	FOR_EACH (interface, &judge->node->interfaces) {
		if (interface == required || interface->kind != INTERFACE_IPOIB ||
		    interface->port == NO_PORT || interface_works(interface))
			continue;

		const struct port *port = &judge->node->ports.at[interface->port];
		if (!port_is_active_candidate(port))
			continue;
		if (addresses_of(judge, interface))
			report_down(judge, interface, SEVERITY_CRITICAL);
		else if (interface->is_up != NO)
			report_down(judge, interface, SEVERITY_WARNING);
	}
	/* At boot, the driver and the network manager may still be at work. */
	for (size_t i = first; i < judge->findings->count; i++)
		judge->findings->at[i].at_boot = !judge->history->healthy_at;
	judge_bonds(judge);
}
