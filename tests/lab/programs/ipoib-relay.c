// SPDX-License-Identifier: MIT
/*
 * Makes a stub IPoIB interface: a TUN device of type 32, whose packets travel over a NIC that
 * has no address. Returns once the interface exists. Usage: ipoib-relay INTERFACE NIC
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <net/ethernet.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netpacket/packet.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/if_tun.h>

static int open_interface(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_TUN | IFF_NO_PI };
	int tun = open("/dev/net/tun", O_RDWR);

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	if (tun < 0 || ioctl(tun, TUNSETIFF, &request) || ioctl(tun, TUNSETLINK, ARPHRD_INFINIBAND))
		err(1, "cannot make %s", name);
	return tun;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: ipoib-relay INTERFACE NIC");

	struct sockaddr_ll everyone = { .sll_family = AF_PACKET,
					.sll_protocol = htons(ETH_P_802_EX1),
					.sll_ifindex = (int)if_nametoindex(argv[2]),
					.sll_halen = ETH_ALEN };
	const struct sockaddr *address = (struct sockaddr *)&everyone;
	int tun = open_interface(argv[1]);
	int wire = socket(AF_PACKET, SOCK_DGRAM, 0);
	int room = 8 << 20;

	memset(everyone.sll_addr, 0xff, ETH_ALEN);
	if (wire < 0 || bind(wire, address, sizeof(everyone)) ||
	    setsockopt(wire, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) || daemon(0, 0))
		err(1, "cannot relay over %s", argv[2]);

	struct pollfd ends[] = { { .fd = tun, .events = POLLIN },
				 { .fd = wire, .events = POLLIN } };
	char packet[4096];
	ssize_t size;

	/* As on any link, a packet that cannot be passed on is dropped. */
	while (poll(ends, 2, -1) > 0) {
		if (ends[0].revents && (size = read(tun, packet, sizeof(packet))) > 0)
			sendto(wire, packet, (size_t)size, 0, address, sizeof(everyone));
		if (ends[1].revents && (size = read(wire, packet, sizeof(packet))) > 0 &&
		    write(tun, packet, (size_t)size) < 0)
			continue;
	}
	return 1;
}
