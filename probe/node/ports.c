/* SPDX-License-Identifier: MIT */
/* Which RDMA ports there are. Nothing here calls the firmware. */
#include <errno.h>
#include <stdio.h>

#include "probe/node/read.h"

enum {
	NODE_TYPE_ADAPTER = 1,
	PORT_NUMBER_MAX = 255
};

#define DEVICE "sys/class/infiniband/%s"

static void read_kind(struct sysroot *root, struct port *device)
{
	const char *driver = sysroot_link(root, DEVICE "/device/driver", device->device);
	const char *type = sysroot_identity(root, DEVICE "/node_type", device->device);
	uint64_t number;

	if (driver)
		STORE(device->driver, text_basename(driver));
	device->is_adapter =
		!text_is(device->driver, "efa") &&
		(!type || number_scan(&type, 10, &number) || number == NODE_TYPE_ADAPTER);
}

static void read_function(struct sysroot *root, struct port *device)
{
	const char *physical = sysroot_link(root, "%s/physfn", device->pci.directory);

	device->is_virtual_function = physical;
	STORE(device->physical, physical ? text_basename(physical) : device->pci.address);
}

static void read_place(struct sysroot *root, struct port *device)
{
	const char *name = device->device;

	device->pci = pci_from_link(sysroot_link(root, DEVICE, name));
	if (*device->pci.address) {
		read_function(root, device);
		return;
	}

	const char *parent = sysroot_identity(root, DEVICE "/parent", name);
	if (parent && STORE(device->parent, parent) == 0)
		device->pci = pci_from_link(sysroot_link(root, "sys/class/net/%s", parent));
}

/* "fe80:0000:0000:0000:0002:c903:0000:0001" */
static void parse_gid(const char *text, struct port *port)
{
	uint64_t halves[2] = { 0 }, group;

	for (int i = 0; i < 8; i++) {
		if ((i && *text++ != ':') || number_scan(&text, 16, &group) || group > UINT16_MAX)
			return;
		halves[i / 4] = halves[i / 4] << 16 | group;
	}
	port->subnet_prefix = halves[0];
	port->guid = halves[1];
}

static void read_port(struct sysroot *root, struct port *port)
{
	const char *layer =
		sysroot_identity(root, DEVICE "/ports/%d/link_layer", port->device, port->number);

	if (!layer || text_is(layer, "InfiniBand"))
		port->link_layer = LINK_INFINIBAND;
	else
		port->link_layer = text_is(layer, "Ethernet") ? LINK_ETHERNET : LINK_OTHER;
	for (int i = 0; i < COUNTER_COUNT; i++)
		port->counters[i] = NO_COUNT;

	/* A RoCE port's GID tells no fabric, and reads as zeros when it has no address. */
	const char *gid =
		port->link_layer != LINK_INFINIBAND
			? NULL
			: sysroot_text(root, DEVICE "/ports/%d/gids/0", port->device, port->number);
	if (gid)
		parse_gid(gid, port);
}

static void read_netdev(struct sysroot *root, struct port *port)
{
	const char *name = *port->parent ? port->parent
					 : sysroot_text(root, DEVICE "/ports/%d/gid_attrs/ndevs/0",
							port->device, port->number);

	STORE(port->netdev, name ? name : "");
}

static void read_uverbs_names(struct sysroot *root, struct node *node)
{
	struct strings names = sysroot_list(root, "sys/class/infiniband_verbs");

	FOR_EACH (name, &names) {
		if (!text_after(*name, "uverbs"))
			continue;

		const char *device =
			sysroot_identity(root, "sys/class/infiniband_verbs/%s/ibdev", *name);
		FOR_EACH (port, &node->ports)
			if (text_is(port->device, device))
				STORE(port->uverbs, *name);
	}
}

/*
 * The management device of a multi-plane card has any name, its parent's PCI function, and no
 * uverbs node. Until ib_uverbs is loaded the parent has none either, and only the customary name
 * tells.
 */
static bool is_management_child(const struct node *node, const struct port *port)
{
	if (*port->uverbs || *port->parent || !*port->pci.address)
		return false;
	FOR_EACH (other, &node->ports)
		if (!*other->parent && text_is(other->pci.address, port->pci.address) &&
		    !text_is(other->device, port->device) &&
		    (*other->uverbs || text_after(port->device, "smi")))
			return true;
	return false;
}

void read_ports(struct sysroot *root, struct node *node)
{
	struct strings devices = sysroot_list(root, "sys/class/infiniband");

	/* Ports are large, and most devices have one. */
	node->ports.at = arena_alloc(root->arena, devices.count, sizeof(*node->ports.at));
	node->ports.capacity = devices.count;
	FOR_EACH (name, &devices) {
		struct port device = { 0 };

		if (STORE(device.device, *name))
			continue;

		read_kind(root, &device);
		read_place(root, &device);

		struct strings numbers = sysroot_list(root, DEVICE "/ports", *name);
		FOR_EACH (number, &numbers) {
			struct port port = device;

			if (number_parse_int(*number, PORT_NUMBER_MAX, &port.number))
				continue;
			STORE(port.name, text_format(root->arena, "%s:%d", *name, port.number));
			read_port(root, &port);
			if (port.link_layer == LINK_ETHERNET)
				read_netdev(root, &port);
			PUSH(root->arena, &node->ports, port);
		}
	}
	if (node->ports.count)
		read_uverbs_names(root, node);
	FOR_EACH (port, &node->ports)
		port->is_adapter &= !is_management_child(node, port);
}
