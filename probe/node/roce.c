/* SPDX-License-Identifier: MIT */
/* What only a RoCE port has: IP addresses, and an interface whose MTU and carrier are its own. */
#include <arpa/inet.h>
#include <errno.h>

#include "probe/node/read.h"

enum {
	GIDS_MAX = 1024,
	/* The kernel takes the lowest free entry, so nothing follows a gap this long. */
	HOLES_MAX = 16,
	MTU_MAX = 1 << 20
};

bool gid_is_routable(const struct in6_addr *gid)
{
	if (IN6_IS_ADDR_V4MAPPED(gid))
		return !ipv4_is_link_local(ntohl(gid->s6_addr32[3]));
	return !IN6_IS_ADDR_LINKLOCAL(gid);
}

enum answer roce_has_address(struct sysroot *root, const struct port *port)
{
	for (int index = 0, holes = 0; index < GIDS_MAX && holes < HOLES_MAX; index++) {
		const char *text = sysroot_text(root, PORT_DIRECTORY "/gids/%d", port->device,
						port->number, index);
		struct in6_addr gid = { 0 };

		if (!text && errno == ENOENT && index)
			break;
		/* A hole reads as zeros, or on some kernels fails. */
		if (text ? inet_pton(AF_INET6, text, &gid) != 1 : errno != EINVAL)
			return UNKNOWN;
		holes = IN6_IS_ADDR_UNSPECIFIED(&gid) ? holes + 1 : 0;
		if (!holes && gid_is_routable(&gid))
			return YES;
	}
	return NO;
}

uint64_t roce_interface_number(struct sysroot *root, const struct port *port, const char *file)
{
	const char *name = *port->netdev ? port->netdev : port->interface;
	uint64_t number;

	return port->link_layer != LINK_ETHERNET || !*name ||
			       sysroot_number(root, &number, "sys/class/net/%s/%s", name, file)
		       ? NO_COUNT
		       : number;
}

void read_roce(struct sysroot *root, struct port *port)
{
	uint64_t mtu = roce_interface_number(root, port, "mtu");

	port->mtu = mtu <= MTU_MAX ? (int)mtu : 0;
	port->has_address = roce_has_address(root, port);
}
