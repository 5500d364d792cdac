/* SPDX-License-Identifier: MIT */
/* Network interfaces, and the port that each belongs to. */
#include <net/if_arp.h>

#include "probe/node/read.h"

#define NET "sys/class/net/%s"

enum {
	IPOIB_ADDRESS_BYTES = 20
};

static enum interface_kind kind_of(uint64_t type)
{
	switch (type) {
	case ARPHRD_ETHER:
		return INTERFACE_ETHERNET;
	case ARPHRD_INFINIBAND:
		return INTERFACE_IPOIB;
	case ARPHRD_LOOPBACK:
		return INTERFACE_LOOPBACK;
	default:
		return INTERFACE_OTHER;
	}
}

static void read_condition(struct sysroot *root, struct interface *interface)
{
	uint64_t flags, carrier;

	if (sysroot_number(root, &carrier, NET "/carrier", interface->name) == 0)
		interface->carrier = carrier ? YES : NO;
	/* The kernel tells the carrier only of an interface that is up. */
	if (interface->carrier == YES)
		interface->is_up = YES;
	else if (sysroot_number(root, &flags, NET "/flags", interface->name) == 0)
		interface->is_up = flags & IFF_UP ? YES : NO;
}

/* An IPoIB hardware address ends with its port's GUID. */
static int port_by_guid(struct sysroot *root, const struct node *node, const char *name)
{
	const char *at = sysroot_identity(root, NET "/address", name);
	uint64_t guid = 0, byte;
	int found = NO_PORT;

	for (int i = 0; i < IPOIB_ADDRESS_BYTES; i++) {
		if (!at || (i && *at++ != ':') || number_scan(&at, 16, &byte))
			return NO_PORT;
		guid = guid << 8 | (byte & UINT8_MAX);
	}
	FOR_EACH (port, &node->ports) {
		if (!guid || port->guid != guid || !port->is_adapter)
			continue;
		if (found != NO_PORT)
			return NO_PORT; /* virtual functions that were given no GUID of their own */
		found = (int)(port - node->ports.at);
	}
	return found;
}

/* Old kernels leave dev_port at 0 and use dev_id. New ones log a complaint when dev_id is read. */
static int port_number(struct sysroot *root, const char *name, bool has_several_ports)
{
	uint64_t index = 0;

	if (!has_several_ports)
		return 1;
	if (sysroot_number(root, &index, NET "/dev_port", name) || index == 0)
		sysroot_number(root, &index, NET "/dev_id", name);
	return index < UINT8_MAX ? (int)index + 1 : 0;
}

static int port_by_function(struct sysroot *root, const struct node *node, const char *name,
			    enum link_layer layer)
{
	struct pci pci = pci_from_link(sysroot_link(root, NET, name));
	bool has_several_ports = false;

	FOR_EACH (port, &node->ports) {
		if (text_is(port->netdev, name))
			return (int)(port - node->ports.at);
		has_several_ports |= port->number > 1 && text_is(port->pci.address, pci.address);
	}
	if (!*pci.address)
		return NO_PORT;

	int number = port_number(root, name, has_several_ports);
	FOR_EACH (port, &node->ports)
		if (port->is_adapter && !*port->parent && port->link_layer == layer &&
		    port->number == number && text_is(port->pci.address, pci.address))
			return (int)(port - node->ports.at);
	return NO_PORT;
}

static void read_ipoib(struct sysroot *root, const struct node *node, struct interface *interface)
{
	const char *master = sysroot_link(root, NET "/master", interface->name);

	if (master)
		STORE(interface->master, text_basename(master));
	read_condition(root, interface);
	/* A bond borrows the hardware address of one of its members. */
	if (sysroot_exists(root, NET "/bonding", interface->name))
		return;
	interface->port = port_by_guid(root, node, interface->name);
	if (interface->port == NO_PORT)
		interface->port = port_by_function(root, node, interface->name, LINK_INFINIBAND);
}

/* Notes the interface's master if that is a bond, and not a bridge. */
static void read_bond_member(struct sysroot *root, const struct node *node,
			     struct interface *interface)
{
	const char *master = sysroot_link(root, NET "/master", interface->name);
	bool is_bond = master && sysroot_exists(root, NET "/bonding", text_basename(master));

	FOR_EACH (port, &node->ports)
		is_bond |= master && !*port->parent && text_is(port->netdev, text_basename(master));
	if (is_bond) {
		STORE(interface->master, text_basename(master));
		read_condition(root, interface);
	}
}

/* Whether a card's interface lies under this one, through any bonds and VLANs. */
static bool reaches_a_card(struct sysroot *root, const char *name)
{
	struct strings layers = { 0 };

	PUSH(root->arena, &layers, name);
	for (size_t i = 0; i < layers.count; i++) {
		struct strings entries = sysroot_list(root, NET, layers.at[i]);
		struct strings below = sysroot_list(root, NET "/brif", layers.at[i]);

		if (i && strings_have(&entries, "device"))
			return true;
		FOR_EACH (entry, &entries)
			if (text_after(*entry, "lower_"))
				PUSH(root->arena, &below, text_after(*entry, "lower_"));
		FOR_EACH (lower, &below)
			if (!strings_have(&layers, *lower))
				PUSH(root->arena, &layers, *lower);
	}
	return false;
}

static void read_ethernet(struct sysroot *root, const struct probe_request *request,
			  const struct node *node, struct interface *interface)
{
	if (reads_for_choice(request)) {
		read_condition(root, interface);
		interface->is_bridge = sysroot_exists(root, NET "/bridge", interface->name);
		interface->stays_on_node =
			interface->is_bridge && !reaches_a_card(root, interface->name);
	}
	FOR_EACH (port, &node->ports) {
		if (port->link_layer == LINK_ETHERNET) {
			interface->port =
				port_by_function(root, node, interface->name, LINK_ETHERNET);
			if (reads_health(request))
				read_bond_member(root, node, interface);
			return;
		}
	}
}

void read_interfaces(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	struct strings names = sysroot_list(root, "sys/class/net");

	FOR_EACH (name, &names) {
		const char *text = sysroot_identity(root, NET "/type", *name);
		struct interface interface = { .port = NO_PORT };
		uint64_t type;

		if (!text || number_parse(text, &type) || STORE(interface.name, *name))
			continue;
		interface.kind = kind_of(type);
		if (interface.kind == INTERFACE_IPOIB)
			read_ipoib(root, node, &interface);
		else if (interface.kind == INTERFACE_ETHERNET)
			read_ethernet(root, request, node, &interface);
		PUSH(root->arena, &node->interfaces, interface);

		/* The first by name, so ib0 rather than its partition ib0.8001. */
		if (interface.port != NO_PORT && !*node->ports.at[interface.port].interface)
			STORE(node->ports.at[interface.port].interface, *name);
	}
	read_addresses(root, node);
}
