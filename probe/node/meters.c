/* SPDX-License-Identifier: MIT */
#include "probe/node/meters.h"

#include "probe/node/read.h"

#define NET "sys/class/net/%s"

/* InfiniBand counts words. */
enum {
	WORD_BYTES = 4,
	ETHERNET_HEADER = 14,
	DEFAULT_MTU = 1500
};

static struct meter new_meter(const char *name, enum network network, uint64_t unit)
{
	struct meter meter = meter_unread(network);

	meter.unit = unit;
	STORE(meter.name, name);
	return meter;
}

struct meter meter_of_port(struct sysroot *root, const struct port *port)
{
	static const char *const hardware[] = { "counters/port_xmit_data",
						"counters/port_rcv_data" };
	static const char *const software[] = { "hw_counters/sent_pkts", "hw_counters/rcvd_pkts" };
	struct meter meter = new_meter(port->name, NETWORK_RDMA, WORD_BYTES);
	uint64_t mtu = DEFAULT_MTU;

	if (*port->parent) {
		sysroot_number(root, &mtu, NET "/mtu", port->parent);
		meter.unit = (mtu & UINT16_MAX) + ETHERNET_HEADER;
		STORE(meter.shares, port->parent);
	}
	for (int way = 0; way < DIRECTIONS; way++)
		sysroot_number(root, &meter.counts[way], PORT_DIRECTORY "/%s", port->device,
			       port->number, *port->parent ? software[way] : hardware[way]);
	return meter;
}

void meter_read_strain(struct sysroot *root, const struct port *port, struct meter *meter)
{
#define AS_PATH(strain, directory, file, maximum) #directory "/" #file,
	static const char *const paths[] = { STRAIN_TABLE(AS_PATH) };

	for (int i = 0; i < STRAIN_COUNTERS; i++)
		sysroot_number(root, &meter->strain[i], PORT_DIRECTORY "/%s", port->device,
			       port->number, paths[i]);
}

static struct meter read_interface(struct sysroot *root, const struct node *node,
				   const struct interface *interface)
{
	static const char *const files[] = { "tx_bytes", "rx_bytes" };
	bool is_ipoib = interface->kind == INTERFACE_IPOIB;
	struct meter meter =
		new_meter(interface->name, is_ipoib ? NETWORK_IPOIB : NETWORK_ETHERNET, 1);

	if (is_ipoib && interface->port != NO_PORT)
		STORE(meter.shares, node->ports.at[interface->port].name);
	for (int way = 0; way < DIRECTIONS; way++)
		sysroot_number(root, &meter.counts[way], NET "/statistics/%s", interface->name,
			       files[way]);
	return meter;
}

/* A byte may pass a VLAN, a bridge and a bond. It is counted once, where it meets the wire. */
static bool meets_the_wire(struct sysroot *root, const struct interface *interface)
{
	if (interface->kind == INTERFACE_IPOIB)
		return !sysroot_exists(root, NET "/bonding", interface->name);
	if (interface->kind != INTERFACE_ETHERNET || interface->is_bridge)
		return false;

	struct strings entries = sysroot_list(root, NET, interface->name);
	bool has_upper = false;
	FOR_EACH (entry, &entries) {
		if (text_after(*entry, "lower_"))
			return false;
		has_upper |= text_after(*entry, "upper_") != NULL;
	}
	return interface->has_address || interface->port != NO_PORT ||
	       (has_upper && strings_have(&entries, "device"));
}

struct meters meters_read(struct sysroot *root, const struct node *node)
{
	struct meters meters = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_active(port) && port->is_adapter && !port->manages_switches)
			PUSH(root->arena, &meters, meter_of_port(root, port));
	FOR_EACH (interface, &node->interfaces)
		if (meets_the_wire(root, interface))
			PUSH(root->arena, &meters, read_interface(root, node, interface));
	return meters;
}
