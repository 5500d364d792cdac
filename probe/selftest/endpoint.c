/* SPDX-License-Identifier: MIT */
#include "probe/selftest/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/param.h>

#include "probe/node/read.h"

enum {
	FULL_MEMBER = 0x8000,
	PARTITION = 0x7fff, /* the mask, and also the default partition */
	GIDS_READ = 64,
	HOP_LIMIT = 255
};

static const char *table_entry(struct sysroot *root, const struct port *port, const char *table,
			       int index)
{
	return sysroot_text(root, PORT_DIRECTORY "/%s/%d", port->device, port->number, table,
			    index);
}

/* Only RoCE v2 is routed, so it is preferred. */
static void read_gids(struct sysroot *root, struct endpoint *end)
{
	bool is_roce = end->port->link_layer == LINK_ETHERNET, is_v2[ROCE_PATHS] = { 0 };

	for (int index = 0; index < (is_roce ? GIDS_READ : 1); index++) {
		const char *text = table_entry(root, end->port, "gids", index);
		struct in6_addr gid;

		if (!text || inet_pton(AF_INET6, text, &gid) != 1 || IN6_IS_ADDR_UNSPECIFIED(&gid))
			continue;

		int kind = !is_roce ? 0 : !gid_is_routable(&gid) ? 2 : !IN6_IS_ADDR_V4MAPPED(&gid);
		if (is_v2[kind])
			continue;
		is_v2[kind] =
			text_is(table_entry(root, end->port, "gid_attrs/types", index), "RoCE v2");
		if (end->gids[kind].exists && !is_v2[kind])
			continue;
		end->gids[kind].exists = true;
		end->gids[kind].index = (uint8_t)index;
		memcpy(end->gids[kind].gid.raw, &gid, sizeof(gid));
	}
}

static void read_pkeys(struct sysroot *root, struct endpoint *end)
{
	for (int index = 0; index < PKEYS_READ; index++) {
		const char *text = table_entry(root, end->port, "pkeys", index);
		uint64_t pkey;

		if (!text || number_parse(text, &pkey))
			return;
		end->pkeys[index] = (uint16_t)pkey;
	}
}

struct endpoint endpoint_open(struct sysroot *root, const struct verbs *verbs,
			      const struct port *port)
{
	struct ibv_device *device = verbs_find(verbs, port->device);
	struct endpoint end = { port, .context = device ? verbs->open_device(device) : NULL };
	int error = !device ? ENODEV
		    : !end.context
			    ? errno
			    : verbs_query_port(verbs, end.context, port->number, &end.attributes);

	if (end.context && !error && end.attributes.state < IBV_PORT_ACTIVE)
		error = ENETDOWN;
	if (end.context && !error && !(end.domain = verbs->alloc_pd(end.context)))
		error = errno;
	if (!end.domain) {
		end.problem = text_format(root->arena, "libibverbs cannot open %s: %s", port->name,
					  strerror(error));
		return end;
	}
	read_gids(root, &end);
	if (port->link_layer == LINK_INFINIBAND)
		read_pkeys(root, &end);
	return end;
}

/* The site's partition, else the default one, else any. Two limited members cannot talk. */
static bool find_partition(const struct endpoint *a, const struct endpoint *b, int wanted,
			   struct route routes[2])
{
	int best = 0;

	for (size_t i = 0; i < PKEYS_READ; i++) {
		for (size_t j = 0; j < PKEYS_READ; j++) {
			int partition = a->pkeys[i] & PARTITION;
			int score = partition == (wanted & PARTITION) ? 3
				    : partition == PARTITION	      ? 2
								      : 1;

			if (!partition || partition != (b->pkeys[j] & PARTITION) ||
			    !((a->pkeys[i] | b->pkeys[j]) & FULL_MEMBER) || score <= best)
				continue;
			best = score;
			routes[0].pkey_index = (uint16_t)i;
			routes[1].pkey_index = (uint16_t)j;
		}
	}
	return best;
}

static struct route route_to(const struct endpoint *from, const struct endpoint *to, int kind)
{
	struct route route = { .address = { .dlid = to->attributes.lid,
					    .port_num = (uint8_t)from->port->number },
			       .mtu = MIN(from->attributes.active_mtu, to->attributes.active_mtu) };

	/* A virtual function may need the global header on InfiniBand too. */
	if (from->port->link_layer == LINK_ETHERNET ||
	    ((from->attributes.flags | to->attributes.flags) & IBV_QPF_GRH_REQUIRED)) {
		route.address.is_global = 1;
		route.address.grh = (struct ibv_global_route){ .dgid = to->gids[kind].gid,
							       .sgid_index = from->gids[kind].index,
							       .hop_limit = HOP_LIMIT };
	}
	return route;
}

bool endpoint_route(const struct endpoint *a, const struct endpoint *b, int path, int pkey,
		    struct route routes[2])
{
	for (int kind = 0; kind < ROCE_PATHS; kind++) {
		if (!a->gids[kind].exists || !b->gids[kind].exists || path--)
			continue;
		routes[0] = route_to(a, b, kind);
		routes[1] = route_to(b, a, kind);
		return a->port->link_layer == LINK_ETHERNET || find_partition(a, b, pkey, routes);
	}
	return false;
}
