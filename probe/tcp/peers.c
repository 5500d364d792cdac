/* SPDX-License-Identifier: MIT */
#include "probe/tcp/peers.h"

#include <netdb.h>

#include "lib/base/clock.h"
#include "lib/base/hosts.h"

/* Less than this is not worth a question to DNS. */
enum {
	BULK_BYTES = 64 << 10
};

static const double lookup_seconds = 1;

static bool find_name(const struct in6_addr *address, char *name)
{
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_addr = *address };
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_addr = { address->s6_addr32[3] } };
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(address);

	return !IN6_IS_ADDR_LINKLOCAL(address) &&
	       getnameinfo(is_ipv4 ? (struct sockaddr *)&ipv4 : (struct sockaddr *)&ipv6,
			   is_ipv4 ? sizeof(ipv4) : sizeof(ipv6), name, NI_MAXHOST, NULL, 0,
			   NI_NAMEREQD) == 0;
}

/* "gpu07-ib0.example.org" and "ib-gpu07" are gpu07. */
bool peer_name_is_among(char *name, const char *nodes)
{
	size_t host_length = strcspn(name, ".");

	for (size_t end = strlen(name); end > 0; end--) {
		if (!strchr(".-", name[end]))
			continue;
		name[end] = '\0';
		for (size_t start = 0; start < end && start < host_length; start++)
			if ((!start || name[start - 1] == '-') && hosts_match(nodes, name + start))
				return true;
	}
	return false;
}

/* On a network without names, as IPoIB often is, a peer counts as a node by how it behaves. */
static bool is_a_node(const struct tcp_peer *peer, const char *nodes)
{
	char name[NI_MAXHOST];

	if (find_name(&peer->remote, name))
		return peer_name_is_among(name, nodes);
	return peer->is_mutual && !find_name(&peer->local, name);
}

void peers_among(const struct tcp_peers *peers, const char *nodes, uint64_t *bytes)
{
	double deadline = clock_now() + lookup_seconds;

	FOR_EACH (peer, peers) {
		if (peer->bytes[SENT] + peer->bytes[RECEIVED] < BULK_BYTES ||
		    clock_now() > deadline || !is_a_node(peer, nodes))
			continue;
		bytes[SENT] += peer->bytes[SENT];
		bytes[RECEIVED] += peer->bytes[RECEIVED];
	}
}
