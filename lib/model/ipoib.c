/* SPDX-License-Identifier: MIT */
#include "lib/model/ipoib.h"

#include <ctype.h>

const char *ipoib_expected_name(const struct config *config)
{
	return config->ipoib_interface ? config->ipoib_interface : "ib0";
}

static const struct interface *find_ipoib(const struct node *node, const char *name)
{
	const struct interface *interface = node_interface(node, name);

	return interface && interface->kind == INTERFACE_IPOIB ? interface : NULL;
}

/* In byte order, as OneSlurm sorts them: ibp129s0 comes before ibp59s0. */
static const struct interface *first_ipoib(const struct node *node)
{
	const struct interface *first = NULL;

	FOR_EACH (interface, &node->interfaces)
		if (interface->kind == INTERFACE_IPOIB &&
		    (!first || strcmp(interface->name, first->name) < 0))
			first = interface;
	return first;
}

const struct interface *ipoib_interface(const struct config *config, const struct node *node)
{
	const struct interface *interface = find_ipoib(node, ipoib_expected_name(config));

	if (!interface && !config->ipoib_interface)
		interface = first_ipoib(node);

	const struct interface *bond = interface ? find_ipoib(node, interface->master) : NULL;
	return bond ? bond : interface;
}

bool ipoib_is_source(const struct config *config, const struct node *node,
		     const struct address *address)
{
	const struct interface *interface = node_interface(node, address->interface);

	if (ipv4_is_loopback(address->ipv4.address) || ipv4_is_link_local(address->ipv4.address))
		return false;
	if (config->ethernet_interface)
		return text_is(address->interface, config->ethernet_interface);
	return !interface ||
	       (interface->kind != INTERFACE_IPOIB && interface->kind != INTERFACE_LOOPBACK);
}

const char *ipoib_derive(struct arena *arena, const struct config *config, const struct node *node,
			 struct ipv4 *derived, const struct address **source)
{
	FOR_EACH (address, &node->addresses) {
		if (!ipoib_is_source(config, node, address))
			continue;
		*source = address;
		if (ipv4_derive(config->ipoib_subnet, address->ipv4.address, derived) == 0)
			return NULL;
		return text_format(
			arena,
			"no address in %s can be derived from %s on %s, as the copied octets are "
			"all 0 or all 255; change that address, or widen IPoIBSubnet",
			ipv4_format(arena, config->ipoib_subnet),
			ipv4_format_address(arena, address->ipv4.address), address->interface);
	}
	return text_format(arena,
			   "no address can be derived, as %s has an IPv4 address; give it one, or "
			   "correct EthernetInterface",
			   config->ethernet_interface ? text_format(arena, "no interface named %s",
								    config->ethernet_interface)
						      : "no Ethernet interface");
}

/* Plain where YAML surely reads a string, as OneSlurm writes it; else in quotes. */
static const char *yaml_name(struct arena *arena, const char *name)
{
	struct text quoted = { 0 };
	bool plain = isalpha((unsigned char)*name) && strpbrk(name, "0123456789");

	for (const char *at = name; *at; at++) {
		bool safe = isalnum((unsigned char)*at) || strchr("._-", *at);

		plain &= safe;
		text_add(arena, &quoted, safe ? "%c" : "\\x%02x", (unsigned char)*at);
	}
	return plain ? name : text_format(arena, "\"%s\"", text_string(&quoted));
}

const char *ipoib_netplan(struct arena *arena, const char *interface, struct ipv4 address)
{
	return text_format(arena,
			   "network:\n"
			   "  version: 2\n"
			   "  ethernets:\n"
			   "    %s:\n"
			   "      dhcp4: false\n"
			   "      addresses:\n"
			   "        - %s\n",
			   yaml_name(arena, interface), ipv4_format(arena, address));
}
