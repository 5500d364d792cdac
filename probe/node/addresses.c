/* SPDX-License-Identifier: MIT */
/* IP addresses: from the kernel, or from a sysroot's "addresses" file. */
#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>

#include "probe/node/read.h"

/* An address of IPv6 only counts towards has_address, and ipv4 is then NULL. */
static void add_address(struct arena *arena, struct node *node, const char *label,
			const struct ipv4 *ipv4)
{
	const char *name = text_slice(arena, label, strcspn(label, ":")); /* "eth0:1" is eth0 */
	struct address address = { 0 };

	if (STORE(address.interface, name))
		return;
	FOR_EACH (interface, &node->interfaces)
		if (text_is(interface->name, name) && !(ipv4 && ipv4_is_link_local(ipv4->address)))
			interface->has_address = true;
	if (ipv4) {
		address.ipv4 = *ipv4;
		PUSH(arena, &node->addresses, address);
	}
}

static uint32_t ipv4_of(const struct sockaddr *address)
{
	return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

struct live {
	const struct ifaddrs *list;
	struct node *node;
};

static int add_live_addresses(struct arena *arena, void *context)
{
	const struct live *live = context;

	for (const struct ifaddrs *each = live->list; each; each = each->ifa_next) {
		const struct sockaddr_in6 *ipv6 = (const struct sockaddr_in6 *)each->ifa_addr;

		if (!each->ifa_addr || !each->ifa_netmask)
			continue;
		if (each->ifa_addr->sa_family == AF_INET)
			add_address(
				arena, live->node, each->ifa_name,
				&(struct ipv4){ ipv4_of(each->ifa_addr),
						__builtin_popcount(ipv4_of(each->ifa_netmask)) });
		else if (each->ifa_addr->sa_family == AF_INET6 &&
			 !IN6_IS_ADDR_LINKLOCAL(&ipv6->sin6_addr))
			add_address(arena, live->node, each->ifa_name, NULL);
	}
	return 0;
}

static int read_live(struct sysroot *root, struct node *node)
{
	struct ifaddrs *list;

	if (getifaddrs(&list))
		return -1;
	int result = arena_run(root->arena, add_live_addresses, &(struct live){ list, node }, -1);
	freeifaddrs(list);
	return result;
}

static int read_recorded(struct sysroot *root, struct node *node)
{
	struct contents file;

	if (sysroot_private(root, &file, "addresses"))
		return -1;

	struct strings lines = text_split(root->arena, file.bytes, '\n');
	FOR_EACH (line, &lines) {
		struct strings words = text_list(root->arena, *line);
		struct ipv4 ipv4;

		if (words.count == 2 && ipv4_parse(words.at[1], 32, &ipv4) == 0)
			add_address(root->arena, node, words.at[0], &ipv4);
		else if (words.count == 2 && strchr(words.at[1], ':') &&
			 !text_after(words.at[1], "fe80:"))
			add_address(root->arena, node, words.at[0], NULL);
	}
	return 0;
}

void read_addresses(struct sysroot *root, struct node *node)
{
	if ((sysroot_is_live(root) ? read_live(root, node) : read_recorded(root, node)) == 0)
		node->facts.addresses_known = true;
	else if (errno != ENOENT)
		sysroot_note_error(root, "the IP addresses");
}
