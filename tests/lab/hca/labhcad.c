/* SPDX-License-Identifier: MIT */
/*
 * Adds the cards of labhca.ko, and leads each to a node of the ibsim on this machine.
 * Usage: labhcad MODE:NODE...
 *
 * Each request that a card sends is a line on standard output. While a file "drop-labN-CLASS" is
 * in the working directory, that card's datagrams of that class are lost, as "drop-lab1-04".
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../fabric/ibsim.h"
#include "labhca.h"

enum {
	/* Offsets in a datagram. */
	AT_CLASS = 1,
	AT_METHOD = 3,
	AT_HOP_POINTER = 6,
	AT_CLIENT = 8, /* two bytes of the transaction id, which ibsim uses */
	AT_MARK = 10,  /* the next byte, which is 0 for the kernel's first 256 agents */
	AT_ATTRIBUTE = 17,

	CLASS_DIRECTED = 0x81,
	METHOD_IS_RESPONSE = 0x80,
	FIRMWARE_MARK = 0xff,
	PERMISSIVE_LID = 0xffff
};

static const char *const mode_names[] = { [LAB_ORDINARY] = "ordinary",
					  [LAB_REFUSES_SMPS] = "refuses-smps",
					  [LAB_NEEDS_GRH] = "needs-grh",
					  [LAB_NO_QP0] = "no-qp0" };

static struct card {
	enum lab_mode mode;
	int socket;
	uint32_t slot;
} cards[LAB_CARDS_MAX];

static uint32_t card_count;
static int module;

static struct sockaddr_in loopback(uint32_t port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons((uint16_t)port),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static void aim(int fd, uint32_t port)
{
	struct sockaddr_in to = loopback(port);

	if (connect(fd, (struct sockaddr *)&to, sizeof(to)))
		err(1, "connect to ibsim");
}

static int open_socket(void)
{
	struct sockaddr_in own = loopback(0);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&own, sizeof(own)))
		err(1, "open a socket");
	return fd;
}

static void command(struct control *control)
{
	int fd = open_socket();

	control->magic = CONTROL_MAGIC;
	control->size = CONTROL_SIZE;
	aim(fd, SERVER_PORT);
	if (send(fd, control, sizeof(*control), 0) < 0 ||
	    recv(fd, control, sizeof(*control), 0) < 0)
		err(1, "send a command to ibsim");
	if (!control->verb)
		errx(1, "ibsim refused a command");
	close(fd);
}

static enum lab_mode mode_named(const char *name)
{
	for (enum lab_mode mode = 0; mode < sizeof(mode_names) / sizeof(*mode_names); mode++)
		if (strcmp(name, mode_names[mode]) == 0)
			return mode;
	errx(2, "no mode is named %s", name);
}

static struct card attach(char *argument)
{
	struct card card = { .mode = mode_named(strsep(&argument, ":")), .socket = open_socket() };
	struct control control = { .verb = ATTACH };
	struct sockaddr_in own = { 0 };
	socklen_t size = sizeof(own);

	if (!argument)
		errx(2, "a card needs a node of ibsim, as ordinary:n1-0");
	if (getsockname(card.socket, (struct sockaddr *)&own, &size))
		err(1, "getsockname");
	control.id = ntohs(own.sin_port);
	snprintf(control.node, sizeof(control.node), "%s", argument);
	command(&control);
	card.slot = control.id;
	aim(card.socket, SERVER_PORT + 1 + card.slot);
	return card;
}

static void tell_module(const struct lab_message *message)
{
	if (write(module, message, sizeof(*message)) < 0)
		err(1, "write to /dev/labhca");
}

/* In a child, since the kernel asks the firmware meanwhile. */
static void add_cards(void)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child)
		return;
	for (uint32_t i = 0; i < card_count; i++)
		tell_module(
			&(struct lab_message){ LAB_ADD_CARD, .card = i, .mode = cards[i].mode });
	_exit(0);
}

static void send_to_ibsim(const struct lab_message *message)
{
	struct datagram datagram = {
		.to_lid = htons((uint16_t)message->peer_lid),
		.from_lid = message->peer_lid == PERMISSIVE_LID ? PERMISSIVE_LID : 0,
		.to_qp = htonl(message->peer_qp),
		.from_qp = htonl(message->qp),
		.size = htobe64(LAB_MAD_BYTES),
	};

	memcpy(datagram.mad, message->mad, LAB_MAD_BYTES);
	/* The kernel has taken a directed route's first step, which ibsim wants to take itself. */
	if (datagram.mad[AT_CLASS] == CLASS_DIRECTED)
		datagram.mad[AT_HOP_POINTER] = 0;
	if (send(cards[message->card].socket, &datagram, sizeof(datagram), 0) < 0)
		err(1, "send to ibsim");
}

static void transmit(const struct lab_message *message)
{
	const uint8_t *mad = message->mad;
	char drop[32];

	if (!(mad[AT_METHOD] & METHOD_IS_RESPONSE))
		printf("lab%u class=%02x attribute=%02x pkey_index=%u sl=%u guid=%llx\n",
		       message->card, mad[AT_CLASS], mad[AT_ATTRIBUTE], message->pkey_index,
		       message->service_level, message->peer_guid);
	snprintf(drop, sizeof(drop), "drop-lab%u-%02x", message->card, mad[AT_CLASS]);
	if (access(drop, F_OK))
		send_to_ibsim(message);
}

static void serve_module(void)
{
	struct lab_message message;

	if (read(module, &message, sizeof(message)) < 0)
		err(1, "read /dev/labhca");
	if (message.kind == LAB_MANAGER) {
		command(&(struct control){ .verb = SET_IS_SM,
					   .slot = cards[message.card].slot,
					   .id = message.is_manager });
	} else if (message.kind == LAB_FIRMWARE) {
		/* In ibsim, a card answers what is directed over no hop. */
		message.peer_lid = PERMISSIVE_LID;
		message.mad[AT_MARK] = FIRMWARE_MARK;
		send_to_ibsim(&message);
	} else {
		transmit(&message);
	}
}

static void serve_card(uint32_t card)
{
	struct datagram datagram;
	uint8_t *mad = datagram.mad;

	if (recv(cards[card].socket, &datagram, sizeof(datagram), 0) != sizeof(datagram))
		err(1, "receive from ibsim");
	/* A real wire reports no loss, so the kernel's timeout must run. */
	if (datagram.status)
		return;

	bool is_response = mad[AT_METHOD] & METHOD_IS_RESPONSE;
	struct lab_message message = {
		.kind = is_response && mad[AT_MARK] == FIRMWARE_MARK ? LAB_FIRMWARE : LAB_WIRE,
		.card = card,
		.qp = ntohl(datagram.to_qp),
		.peer_qp = ntohl(datagram.from_qp),
		.peer_lid = ntohs((uint16_t)datagram.from_lid),
	};

	if (is_response)
		mad[AT_CLIENT] = mad[AT_CLIENT + 1] = 0;
	/* The kernel takes a directed route's last step. */
	if (is_response && message.kind == LAB_WIRE && mad[AT_CLASS] == CLASS_DIRECTED)
		mad[AT_HOP_POINTER] = 1;
	memcpy(message.mad, mad, LAB_MAD_BYTES);
	tell_module(&message);
}

int main(int argc, char **argv)
{
	struct pollfd sources[LAB_CARDS_MAX + 1];

	if (argc < 2 || argc > LAB_CARDS_MAX + 1)
		errx(2, "usage: labhcad MODE:NODE..., for up to %d cards", LAB_CARDS_MAX);
	module = open("/dev/labhca", O_RDWR);
	if (module < 0)
		err(1, "open /dev/labhca");
	setlinebuf(stdout);
	card_count = (uint32_t)argc - 1;
	for (uint32_t i = 0; i < card_count; i++) {
		cards[i] = attach(argv[i + 1]);
		sources[i] = (struct pollfd){ .fd = cards[i].socket, .events = POLLIN };
	}
	sources[card_count] = (struct pollfd){ .fd = module, .events = POLLIN };
	add_cards();
	while (poll(sources, card_count + 1, -1) > 0) {
		if (sources[card_count].revents)
			serve_module();
		for (uint32_t i = 0; i < card_count; i++)
			if (sources[i].revents)
				serve_card(i);
	}
	err(1, "poll");
}
