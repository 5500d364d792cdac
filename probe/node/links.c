/* SPDX-License-Identifier: MIT */
/* The condition of each port. On a real card, most of these reads call the firmware. */
#include <errno.h>

#include "probe/node/read.h"
#include "probe/parallel.h"

enum {
	PKEY_MASK = 0x7fff,
	PKEY_TABLE_MAX = 4096,
	LANES_MAX = 32,
	FASTEST_RATE = 800, /* Gb/s */
	PHYSICAL_STATE_MAX = 15
};

const char *port_text(struct sysroot *root, const struct port *port, const char *file)
{
	return sysroot_text(root, PORT_DIRECTORY "/%s", port->device, port->number, file);
}

uint64_t port_count(struct sysroot *root, const struct port *port, const char *file)
{
	const char *text = port_text(root, port, file);
	uint64_t count;

	return !text || number_parse(text, &count) ? NO_COUNT : count;
}

/* The number that starts "4: ACTIVE" or "16"; 0 if there is none up to most. */
static int leading_number(const char *text, int most)
{
	uint64_t number;

	return text && number_scan(&text, 10, &number) == 0 && number <= (uint64_t)most
		       ? (int)number
		       : 0;
}

/* The number that starts "2.5 Gb/sec (1X SDR)" or "16.0 GT/s PCIe"; 0 if there is none. */
static double leading_decimal(const char *text)
{
	double number;

	return text && number_scan_decimal(&text, &number) == 0 && number < 1e6 ? number : 0;
}

void read_state(struct sysroot *root, struct port *port)
{
	const char *text = port_text(root, port, "state");

	port->firmware_error =
		!text && (errno == ENOLINK || errno == EIO || errno == ENXIO || errno == ETIMEDOUT);
	port->state = (enum port_state)leading_number(text, PORT_ACTIVE_DEFER);
}

/* On RoCE, mlx5 calls any port without carrier Disabled. Only its interface tells whether it is. */
static void read_physical_state(struct sysroot *root, struct port *port)
{
	port->physical_state =
		leading_number(port_text(root, port, "phys_state"), PHYSICAL_STATE_MAX);
	if (port->link_layer == LINK_ETHERNET && port->physical_state == PHYSICAL_DISABLED &&
	    (roce_interface_number(root, port, "flags") & IFF_UP))
		port->physical_state = PHYSICAL_POLLING;
}

enum answer port_find_pkey(struct sysroot *root, const struct port *port, int partition, int *index)
{
	for (*index = 0; *index < PKEY_TABLE_MAX; ++*index) {
		uint64_t pkey;

		if (sysroot_number(root, &pkey, PORT_DIRECTORY "/pkeys/%d", port->device,
				   port->number, *index))
			return errno == ENOENT && *index > 0 ? NO : UNKNOWN;
		if ((pkey & PKEY_MASK) == (uint64_t)(partition & PKEY_MASK))
			return YES;
	}
	return UNKNOWN;
}

static void read_counters(struct sysroot *root, struct port *port)
{
	port->counters[COUNTER_CARRIER_DOWN] =
		roce_interface_number(root, port, counter_name(COUNTER_CARRIER_DOWN));
	/* Soft-RoCE keeps only this one, and among the driver's own. */
	if (*port->parent) {
		sysroot_number(root, &port->counters[COUNTER_LINK_DOWNED],
			       PORT_DIRECTORY "/hw_counters/link_downed", port->device,
			       port->number);
		return;
	}
	for (enum counter i = 0; i < COUNTER_AER; i++)
		sysroot_number(root, &port->counters[i], PORT_DIRECTORY "/counters/%s",
			       port->device, port->number, counter_name(i));
}

/* What ib.conf may demand of an active port. */
static void read_requirements(struct sysroot *root, const struct probe_request *request,
			      struct port *port)
{
	const struct config *config = request->config;
	const char *function = *port->parent ? "" : port->pci.directory;
	const char *firmware = sysroot_text(root, "sys/class/infiniband/%s/fw_ver", port->device);
	bool all = reads_every_port(request);

	if (*function && (all || config->min_pcie_width))
		port->pcie_width = leading_number(
			sysroot_text(root, "%s/current_link_width", function), LANES_MAX);
	if (*function && (all || config->min_pcie_speed > 0))
		port->pcie_speed =
			leading_decimal(sysroot_text(root, "%s/current_link_speed", function));
	if (firmware)
		STORE(port->firmware, firmware);
	if (config->pkey && port_is_candidate(port) && port->link_layer == LINK_INFINIBAND)
		port->has_pkey = port_find_pkey(root, port, config->pkey, &(int){ 0 });
}

static void read_link(struct sysroot *root, struct port *port, const void *context)
{
	const struct probe_request *request = context;
	bool is_judged = reads_health(request) && port_is_candidate(port);

	read_state(root, port);
	if (!port_is_candidate(port) && !reads_every_port(request))
		return;
	if (port->state == PORT_DOWN)
		read_physical_state(root, port);
	if (is_judged) {
		const char *model =
			sysroot_text(root, "sys/class/infiniband/%s/board_id", port->device);

		STORE(port->model, model ? model : "");
		read_counters(root, port);
	}
	if (!port_is_active(port))
		return;
	port->rate = leading_decimal(port_text(root, port, "rate"));
	if (reads_every_port(request) && port->link_layer == LINK_INFINIBAND)
		sysroot_number(root, &port->lid, PORT_DIRECTORY "/lid", port->device, port->number);
	if (reads_health(request))
		read_requirements(root, request, port);
	if (is_judged)
		read_pcie_path(root, port);
	if (is_judged && port->link_layer == LINK_ETHERNET)
		read_roce(root, port);
}

/* "0002:c903:0000:0100"; 0 if it is not known. */
static uint64_t read_guid(struct sysroot *root, const struct port *port, const char *file)
{
	const char *text = sysroot_text(root, "sys/class/infiniband/%s/%s", port->device, file);
	uint64_t guid = 0, group;

	for (int i = 0; i < 4; i++) {
		if (!text || (i && *text++ != ':') || number_scan(&text, 16, &group) ||
		    group > UINT16_MAX)
			return 0;
		guid = guid << 16 | group;
	}
	return guid;
}

void read_links(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	struct port_list ports = { 0 };

	FOR_EACH (port, &node->ports) {
		bool may_be_named = request->needs.all_states &&
				    port->exclusion != EXCLUDED_MANAGEMENT &&
				    port->exclusion != EXCLUDED_CONTAINER;

		if (reads_health(request))
			port->card_guid = read_guid(root, port, "node_guid");
		if (reads_health(request) && port_is_candidate(port))
			port->chip_guid = read_guid(root, port, "sys_image_guid");
		if (port_is_candidate(port) || may_be_named || reads_every_port(request))
			PUSH(root->arena, &ports, port);
	}
	read_side_by_side(root, &ports, read_link, request);
}

/* A card in switchdev mode shows dozens of ports, which have no interface. */
static bool is_other(const struct config *config, const struct node *node, const struct port *port)
{
	return port->exclusion == EXCLUDED_LINK_LAYER &&
	       (port->link_layer != LINK_ETHERNET || *port->interface) &&
	       !port_matches_any(node, port, &config->exclude_devices);
}

/* If the other ports are too few to outweigh the candidates, their carrier tells enough. */
void read_other_rates(struct sysroot *root, const struct config *config, struct node *node)
{
	double others = 0, ours = 0;

	FOR_EACH (port, &node->ports) {
		others += is_other(config, node, port) ? FASTEST_RATE : 0;
		ours += port_is_active_candidate(port) ? port->rate : 0;
	}
	FOR_EACH (port, &node->ports) {
		const struct interface *interface = node_interface(node, port->interface);

		if (!is_other(config, node, port))
			continue;
		if (others < ours && port->state == PORT_UNKNOWN &&
		    port->link_layer == LINK_ETHERNET && interface && interface->carrier == YES) {
			port->state = PORT_ACTIVE;
			continue;
		}
		if (port->state == PORT_UNKNOWN)
			read_state(root, port);
		if (port->state > PORT_DOWN)
			port->rate = leading_decimal(port_text(root, port, "rate"));
	}
}
