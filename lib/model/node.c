/* SPDX-License-Identifier: MIT */
#include "lib/model/node.h"

#include <fnmatch.h>

bool port_is_candidate(const struct port *port)
{
	return port->exclusion == CANDIDATE;
}

bool port_is_active(const struct port *port)
{
	return port->state == PORT_ACTIVE || port->state == PORT_ACTIVE_DEFER;
}

bool port_is_active_candidate(const struct port *port)
{
	return port_is_candidate(port) && port_is_active(port);
}

bool port_may_work(const struct port *port)
{
	return (port_is_active(port) || port->state == PORT_UNKNOWN) && port->opens != NO;
}

bool port_is_open_to_libraries(const struct port *port)
{
	return port_is_active(port) && port_may_work(port) &&
	       (port_is_candidate(port) || port->exclusion == EXCLUDED_LINK_LAYER);
}

bool port_shares_card(const struct port *a, const struct port *b)
{
	return *a->physical &&
	       strncmp(a->physical, b->physical, strcspn(a->physical, ".") + 1) == 0;
}

bool port_shares_link(const struct port *a, const struct port *b)
{
	return (a->is_virtual_function || b->is_virtual_function) && a->number == b->number &&
	       text_is(a->physical, b->physical);
}

bool port_is_link(const struct node *node, const struct port *port)
{
	if (!port_is_candidate(port) || !port->is_virtual_function)
		return port_is_candidate(port);

	bool has_idle_parent = false, is_first = true;
	FOR_EACH (other, &node->ports) {
		if (!port_shares_link(other, port))
			continue;
		if (!other->is_virtual_function && port_is_candidate(other))
			return false;
		has_idle_parent |= other->exclusion == EXCLUDED_PARENT;
		is_first &= !port_is_candidate(other) ||
			    strcmp(other->pci.address, port->pci.address) >= 0;
	}
	return !has_idle_parent || is_first;
}

bool port_is_psm(const struct port *port)
{
	const char *driver = *port->driver ? port->driver : port->device;

	return text_after(driver, "hfi1") || text_after(driver, "qib") || text_is(driver, "ib_qib");
}

bool port_is_usable(const struct port *port)
{
	return port_is_active_candidate(port) && !port_is_psm(port) && port->opens == YES;
}

bool port_is_excluded_by_name(const struct port *port)
{
	return port->exclusion == EXCLUDED_BY_DEVICES ||
	       port->exclusion == EXCLUDED_BY_EXCLUDE_DEVICES;
}

const char *port_state_name(enum port_state state)
{
	static const char *const names[] = { "unknown", "DOWN",	  "INIT",
					     "ARMED",	"ACTIVE", "ACTIVE_DEFER" };

	return names[state];
}

const char *port_state_text(struct arena *arena, const struct port *port)
{
	static const char *const physical[] = {
		NULL,	    "Sleep",  "Polling",	   "Disabled",
		"Training", "LinkUp", "LinkErrorRecovery", "PhyTest"
	};
	size_t index = (size_t)port->physical_state;

	if (port->state != PORT_DOWN || index >= LENGTH(physical) || !physical[index])
		return port_state_name(port->state);
	if (port->link_layer == LINK_ETHERNET && index == PHYSICAL_POLLING)
		return "DOWN (no carrier)";
	return text_format(arena, "DOWN (%s)", physical[index]);
}

const char *port_state_remedy(const struct port *port)
{
	if (port->state == PORT_INIT || port->state == PORT_ARMED)
		return "the link is up, but no subnet manager has set it up: check opensm with "
		       "sminfo";
	if (port->physical_state != PHYSICAL_DISABLED)
		return "check the cable and the switch port";
	return port->link_layer == LINK_ETHERNET
		       ? "bring its interface up with ip link set"
		       : "enable it with ibportstate, or reseat the cable";
}

const char *port_problem(struct arena *arena, const struct port *port)
{
	switch (port->exclusion) {
	case EXCLUDED_KIND:
		return "neither InfiniBand nor RoCE";
	case EXCLUDED_LINK_LAYER:
		if (port->link_layer == LINK_OTHER)
			return "a port of an unknown link layer";
		return port->link_layer == LINK_ETHERNET
			       ? "an Ethernet port (set LinkLayer=Ethernet for RoCE)"
			       : "an InfiniBand port on a RoCE node (see LinkLayer)";
	case EXCLUDED_MANAGEMENT:
		return "manages the NVSwitches";
	case EXCLUDED_CONTAINER:
		return "belongs to another container";
	case EXCLUDED_PARENT:
		return "its virtual function carries the link";
	case EXCLUDED_BY_DEVICES:
		return "not in Devices";
	case EXCLUDED_BY_EXCLUDE_DEVICES:
		return "in ExcludeDevices";
	case CANDIDATE:
		break;
	}
	if (port->state == PORT_UNKNOWN)
		return "its state cannot be read";
	if (!port_is_active(port))
		return port_state_text(arena, port);
	if (port_is_psm(port))
		return "Omni-Path or TrueScale, which does better without UCX";
	return port->opens == YES ? NULL : port->open_problem;
}

static bool matches(const char *pattern, const char *name)
{
	return *name && fnmatch(pattern, name, FNM_NOESCAPE) == 0;
}

/* lspci leaves out the first domain. A pattern with no colon means no address, but for *. */
bool pci_matches(const char *address, const char *pattern)
{
	const char *in_first_domain = text_after(address, "0000:");

	return *address && (strchr(pattern, ':') || text_is(pattern, "*")) &&
	       (fnmatch(pattern, address, FNM_CASEFOLD) == 0 ||
		(in_first_domain && fnmatch(pattern, in_first_domain, FNM_CASEFOLD) == 0));
}

bool port_matches(const struct node *node, const struct port *port, const char *pattern)
{
	/* Or else *1 would take port 1 of every device. */
	if (strchr(pattern, ':'))
		return matches(pattern, port->name) || pci_matches(port->pci.address, pattern);
	if (matches(pattern, port->device))
		return true;
	FOR_EACH (interface, &node->interfaces)
		if (interface->port != NO_PORT && &node->ports.at[interface->port] == port &&
		    matches(pattern, interface->name))
			return true;
	return false;
}

bool port_matches_any(const struct node *node, const struct port *port,
		      const struct strings *patterns)
{
	FOR_EACH (pattern, patterns)
		if (port_matches(node, port, *pattern))
			return true;
	return false;
}

bool absent_port_matches(const char *name, const char *address, const struct strings *patterns)
{
	struct port port = { 0 };

	STORE(port.name, name);
	STORE(port.device, name);
	port.device[strcspn(port.device, ":")] = '\0';
	STORE(port.pci.address, address);
	return port_matches_any(&(struct node){ 0 }, &port, patterns);
}

bool ports_have(const struct ports *ports, const struct port *port)
{
	FOR_EACH (each, ports)
		if (*each == port)
			return true;
	return false;
}

const char *ports_format(struct arena *arena, const struct ports *ports)
{
	struct text list = { 0 };

	FOR_EACH (port, ports)
		text_add_item(arena, &list, ",", (*port)->name);
	return text_string(&list);
}

bool node_is_booting(const struct node *node)
{
	return node->facts.uptime > 0 && node->facts.uptime < 5 * MINUTE;
}

const struct port *node_port(const struct node *node, const char *name)
{
	FOR_EACH (port, &node->ports)
		if (text_is(port->name, name))
			return port;
	return NULL;
}

const struct interface *node_interface(const struct node *node, const char *name)
{
	FOR_EACH (interface, &node->interfaces)
		if (text_is(interface->name, name))
			return interface;
	return NULL;
}

const char *node_slot(struct arena *arena, const struct node *node, const char *address)
{
	const char *path = address;

	if (!node->slots.count)
		return NULL;
	FOR_EACH (function, &node->driverless)
		if (text_is(function->address, address))
			path = function->directory;
	/* A virtual function's address need not be like its card's. */
	FOR_EACH (port, &node->ports)
		if (text_is(port->pci.address, address))
			path = text_format(arena, "%s/%s", port->pci.directory, port->physical);

	struct strings steps = text_split(arena, path, '/');
	while (steps.count--)
		FOR_EACH (slot, &node->slots)
			if (*slot->address && text_after(steps.at[steps.count], slot->address))
				return slot->name;
	return NULL;
}

bool node_place_cpu(struct arena *arena, struct node *node, int cpu, struct cpu place)
{
	while (node->cpus.count <= (size_t)cpu)
		PUSH(arena, &node->cpus, (struct cpu){ .numa = NO_NUMA });
	if (node->cpus.at[cpu].numa != NO_NUMA)
		return false;
	node->cpus.at[cpu] = place;
	return true;
}

int node_numa_index(const struct node *node, int id)
{
	FOR_EACH (numa, &node->numa_nodes)
		if (numa->id == id)
			return (int)(numa - node->numa_nodes.at);
	return NO_NUMA;
}

int node_distance(const struct node *node, int from, int to)
{
	if (from == NO_NUMA || to == NO_NUMA)
		return LOCAL_DISTANCE;
	return node->distances.at[(size_t)from * node->numa_nodes.count + (size_t)to];
}

bool interface_works(const struct interface *interface)
{
	return interface->is_up != NO && interface->carrier != NO;
}

const char *counter_name(enum counter counter)
{
#define AS_FILE(name, file, maximum) file,
	static const char *const names[] = { COUNTER_TABLE(AS_FILE) };

	return names[counter];
}

const char *link_layer_name(enum link_layer layer)
{
	static const char *const names[] = { "InfiniBand", "Ethernet", "unknown" };

	return names[layer];
}

const char *node_network(const struct node *node)
{
	return node->facts.link_layer == LINK_ETHERNET ? "RoCE" : "InfiniBand";
}

bool port_counts_flaps_by_carrier(const struct port *port)
{
	uint64_t downed = port->counters[COUNTER_LINK_DOWNED];

	return port->link_layer == LINK_ETHERNET &&
	       port->counters[COUNTER_CARRIER_DOWN] != NO_COUNT &&
	       (downed == NO_COUNT || downed == UINT8_MAX);
}
