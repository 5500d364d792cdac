/* SPDX-License-Identifier: MIT */
#include "lib/model/candidates.h"

/* A container sees every function of an SR-IOV card, but only the interface of its own. */
static bool belongs_elsewhere(const struct node *node, const struct port *port)
{
	bool has_virtual_functions = false, shows_an_interface = false;

	if (*port->interface)
		return false;
	FOR_EACH (sibling, &node->ports) {
		if (sibling->link_layer != port->link_layer || !port_shares_card(port, sibling))
			continue;
		has_virtual_functions |= sibling->is_virtual_function;
		shows_an_interface |= *sibling->interface != '\0';
	}
	return has_virtual_functions && shows_an_interface;
}

static enum exclusion exclusion_of(const struct config *config, const struct node *node,
				   const struct port *port)
{
	if (!port->is_adapter)
		return EXCLUDED_KIND;
	if (port->manages_switches)
		return EXCLUDED_MANAGEMENT;
	if (port->link_layer != node->facts.link_layer)
		return EXCLUDED_LINK_LAYER;
	if (belongs_elsewhere(node, port))
		return EXCLUDED_CONTAINER;
	if (port_matches_any(node, port, &config->exclude_devices))
		return EXCLUDED_BY_EXCLUDE_DEVICES;
	if (config->devices.count && !port_matches_any(node, port, &config->devices))
		return EXCLUDED_BY_DEVICES;
	return CANDIDATE;
}

/* The host of those containers has the physical function's interface. */
bool candidates_are_in_container(const struct node *node)
{
	FOR_EACH (foreign, &node->ports) {
		bool is_host = false;

		if (foreign->exclusion != EXCLUDED_CONTAINER)
			continue;
		FOR_EACH (port, &node->ports)
			is_host |= !port->is_virtual_function && *port->interface &&
				   port_shares_card(port, foreign);
		if (!is_host)
			return true;
	}
	return false;
}

void candidates_mark(const struct config *config, struct node *node)
{
	FOR_EACH (port, &node->ports)
		port->exclusion = exclusion_of(config, node, port);
}

/*
 * In switchdev mode a card's own ports stay down for good, and there are many of them. With one
 * port, and no virtual function that works, it is more likely that the cable is out.
 */
static bool is_carried_by_virtual_function(const struct node *node, const struct port *port)
{
	bool has_function = false, one_works = false, has_several_ports = false;

	FOR_EACH (other, &node->ports) {
		if (!text_is(other->physical, port->physical))
			continue;
		if (other->is_virtual_function) {
			has_function |= port_is_candidate(other);
			one_works |= port_is_active_candidate(other);
		} else if (port_is_candidate(other) && other->state != PORT_DOWN) {
			return false;
		}
		has_several_ports |= other->number > 2;
	}
	return one_works || (has_function && has_several_ports);
}

void candidates_mark_parents(struct node *node)
{
	FOR_EACH (port, &node->ports) {
		if (!port_is_candidate(port) || port->link_layer != LINK_ETHERNET ||
		    port->state != PORT_DOWN || port->is_virtual_function ||
		    !is_carried_by_virtual_function(node, port))
			continue;
		FOR_EACH (own, &node->ports)
			if (text_is(own->device, port->device) && !port_is_excluded_by_name(own))
				own->exclusion = EXCLUDED_PARENT;
	}
}
