/* SPDX-License-Identifier: MIT */
#include "lib/plan/ucx_devices.h"

#include "lib/base/hosts.h"

/* With more entries UCX aborts. */
enum {
	ENTRIES_MAX = 64
};

/* "mlx5_[0-3]:1" is a host list, but for its port. */
static bool range_names(struct arena *arena, const char *entry, const struct port *port)
{
	const char *colon = strchrnul(entry, ':');
	const char *devices = text_slice(arena, entry, (size_t)(colon - entry));

	return !strpbrk(devices, " \t") && !hosts_problem(devices) &&
	       hosts_match(devices, port->device) &&
	       (!*colon || text_is(colon, text_format(arena, ":%d", port->number)));
}

static bool names_port(struct arena *arena, const struct node *node, const char *entry,
		       const struct port *port)
{
	if (strchr(entry, '['))
		return range_names(arena, entry, port);
	/* Where a device and its interface share a name, UCX takes it for the interface. */
	return text_is(entry, port->name) ||
	       (text_is(entry, port->device) && !node_interface(node, entry));
}

/* "cuda0-mlx5_0:1" serves a GPU's kernels alone, so it is known, but is no way to RDMA. */
static bool names_gpu_device(const struct node *node, const char *entry)
{
	const char *number = text_after(entry, "cuda");
	const char *name = number ? text_after(number + strspn(number, "0123456789"), "-") : NULL;
	const struct port *port = name ? node_port(node, name) : NULL;

	return port && port_may_work(port);
}

struct ucx_devices ucx_devices_judge(struct arena *arena, const struct node *node,
				     const char *value)
{
	bool negated = *value == '^' || text_is(value, "all");
	struct strings entries = text_split(arena, value + (*value == '^'), ',');
	bool *named = arena_alloc(arena, node->ports.count, sizeof(*named));
	struct ucx_devices result = { .rdma = text_is(value, "all") };

	if (!*value)
		return result;
	for (size_t e = 0; e < entries.count; e++) {
		const char *entry = entries.at[e];
		bool known = negated || !*entry || node_interface(node, entry) ||
			     names_gpu_device(node, entry);

		for (size_t i = 0; i < node->ports.count && e < ENTRIES_MAX; i++)
			if (port_may_work(&node->ports.at[i]) &&
			    names_port(arena, node, entry, &node->ports.at[i]))
				known = named[i] = true;
		if (!known && !result.unknown)
			result.unknown = entry;
	}
	for (size_t i = 0; i < node->ports.count; i++)
		if (negated ? !named[i] && port_is_active(&node->ports.at[i]) : named[i])
			PUSH(arena, &result.ports, &node->ports.at[i]);
	result.rdma |= result.ports.count > 0;
	return result;
}

static bool carries_tcp(const struct interface *interface)
{
	return interface_works(interface) && interface->has_address && !interface->stays_on_node;
}

bool ucx_devices_any_tcp(const struct node *node)
{
	FOR_EACH (interface, &node->interfaces)
		if (interface->kind != INTERFACE_LOOPBACK && interface_works(interface) &&
		    interface->has_address)
			return true;
	return false;
}

/* A client can connect only through an interface in the list, so all that may work are listed. */
struct strings ucx_devices_fallback(struct arena *arena, const struct config *config,
				    const struct node *node)
{
	/* A name meant for other nodes must not cost this one its TCP. */
	const struct interface *chosen = node_interface(node, config->ethernet_interface);
	struct strings names = { 0 };

	FOR_EACH (interface, &node->interfaces)
		if (carries_tcp(interface) && interface != chosen &&
		    (interface->kind == INTERFACE_IPOIB || interface->kind == INTERFACE_OTHER))
			PUSH(arena, &names, interface->name);
	FOR_EACH (interface, &node->interfaces)
		if (carries_tcp(interface) &&
		    (chosen ? interface == chosen : interface->kind == INTERFACE_ETHERNET))
			PUSH(arena, &names, interface->name);
	return names;
}

void ucx_devices_add_loopback(struct arena *arena, const struct node *node, struct strings *names)
{
	FOR_EACH (interface, &node->interfaces)
		if (interface->kind == INTERFACE_LOOPBACK && interface->has_address &&
		    !strings_have(names, interface->name))
			PUSH(arena, names, interface->name);
}

const char *ucx_devices_format(struct arena *arena, const struct ports *ports,
			       const struct strings *interfaces, const struct strings *extras)
{
	size_t port_room = ENTRIES_MAX - (interfaces->count < ENTRIES_MAX / 2 ? interfaces->count
									      : ENTRIES_MAX / 2);
	size_t port_count = ports->count < port_room ? ports->count : port_room;
	size_t room = ENTRIES_MAX - port_count;
	struct text list = { 0 };

	for (size_t i = 0; i < port_count; i++)
		text_add_item(arena, &list, ",", ports->at[i]->name);
	/* The last interfaces are kept: Ethernet, which reaches every node, and the loopback. */
	for (size_t i = interfaces->count > room ? interfaces->count - room : 0;
	     i < interfaces->count; i++)
		text_add_item(arena, &list, ",", interfaces->at[i]);
	for (size_t i = 0; i < extras->count && interfaces->count + i < room; i++)
		text_add_item(arena, &list, ",", extras->at[i]);
	return text_string(&list);
}
