/* SPDX-License-Identifier: MIT */
#include "probe/tcp/diag.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <sys/socket.h>

#include "lib/base/file.h"

enum {
	STATE_TIME_WAIT = 6,
	STATE_LISTEN = 10,
	TIMER_TIME_WAIT = 3,
	LOOPBACK_NET = 127,
	QUEUE_BYTES = 4 << 20,
	CLOSINGS_MAX =
		16384 /* more than that queue holds; others may fill it as fast as it is read */
};

static struct in6_addr address_of(int family, const uint32_t *words)
{
	struct in6_addr address = { .s6_addr32 = { 0, 0, htonl(UINT16_MAX), words[0] } };

	if (family == AF_INET6)
		memcpy(&address, words, sizeof(address));
	return address;
}

static struct socket_report parse(struct nlmsghdr *header)
{
	struct inet_diag_msg *socket = NLMSG_DATA(header);
	size_t left = NLMSG_PAYLOAD(header, sizeof(*socket));
	struct tcp_info info = { 0 };

	for (struct rtattr *part = (struct rtattr *)(socket + 1); RTA_OK(part, left);
	     part = RTA_NEXT(part, left))
		if (part->rta_type == INET_DIAG_INFO)
			memcpy(&info, RTA_DATA(part),
			       RTA_PAYLOAD(part) < sizeof(info) ? RTA_PAYLOAD(part) : sizeof(info));

	struct tcp_peer peer = { .local = address_of(socket->idiag_family, socket->id.idiag_src),
				 .remote = address_of(socket->idiag_family, socket->id.idiag_dst),
				 .bytes = { info.tcpi_bytes_acked, info.tcpi_bytes_received } };
	return (struct socket_report){
		.connection = { .cookie = (uint64_t)socket->id.idiag_cookie[1] << 32 |
					  socket->id.idiag_cookie[0],
				.inode = socket->idiag_inode,
				.peer = peer },
		.port = ntohs(socket->id.idiag_sport),
		.listens = socket->idiag_state == STATE_LISTEN,
		.stays_on_node = IN6_ARE_ADDR_EQUAL(&peer.local, &peer.remote) ||
				 (IN6_IS_ADDR_V4MAPPED(&peer.remote) &&
				  peer.remote.s6_addr[12] == LOOPBACK_NET),
	};
}

/* A closed socket lingers as a stub with no counts, even in FIN-WAIT-2. Its timer shows that. */
static bool has_counts(struct nlmsghdr *header)
{
	const struct inet_diag_msg *socket = NLMSG_DATA(header);

	return header->nlmsg_type == SOCK_DIAG_BY_FAMILY &&
	       header->nlmsg_len >= NLMSG_SPACE(sizeof(*socket)) &&
	       socket->idiag_timer != TIMER_TIME_WAIT;
}

/* This never has to wait: the kernel makes the next part of a list when one part is read. */
static void receive(struct arena *arena, int fd, size_t most, struct socket_reports *reports)
{
	_Alignas(struct nlmsghdr) char buffer[32768];
	ssize_t got;

	while (reports->count < most &&
	       ((got = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT)) > 0 ||
		(got < 0 && errno == ENOBUFS))) {
		size_t left = got > 0 ? (size_t)got : 0;

		for (struct nlmsghdr *header = (struct nlmsghdr *)buffer; NLMSG_OK(header, left);
		     header = NLMSG_NEXT(header, left))
			if (has_counts(header))
				PUSH(arena, reports, parse(header));
	}
}

static void list_family(struct arena *arena, uint8_t family, struct socket_reports *reports)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 wanted;
	} request = { { .nlmsg_len = sizeof(request),
			.nlmsg_type = SOCK_DIAG_BY_FAMILY,
			.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		      { .sdiag_family = family,
			.sdiag_protocol = IPPROTO_TCP,
			.idiag_ext = 1 << (INET_DIAG_INFO - 1),
			.idiag_states = ~(1U << STATE_TIME_WAIT) } };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return;
	if (send(fd, &request, sizeof(request), 0) > 0)
		receive(arena, fd, SIZE_MAX, reports);
	file_close(fd);
}

void diag_list(struct arena *arena, struct socket_reports *reports)
{
	list_family(arena, AF_INET, reports);
	list_family(arena, AF_INET6, reports);
}

int diag_subscribe(void)
{
	struct sockaddr_nl groups = { .nl_family = AF_NETLINK,
				      .nl_groups = 1 << (SKNLGRP_INET_TCP_DESTROY - 1) |
						   1 << (SKNLGRP_INET6_TCP_DESTROY - 1) };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &(int){ QUEUE_BYTES }, sizeof(int));
	if (bind(fd, (struct sockaddr *)&groups, sizeof(groups)) == 0)
		return fd;
	file_close(fd);
	return -1;
}

void diag_take_closings(struct arena *arena, int fd, struct socket_reports *reports)
{
	receive(arena, fd, CLOSINGS_MAX, reports);
}
