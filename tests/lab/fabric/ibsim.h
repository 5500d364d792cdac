/* SPDX-License-Identifier: MIT */
/* ibsim's protocol over UDP. A client's datagrams go to SERVER_PORT + 1 + its slot. */
#pragma once

#include <stdint.h>

#define CONTROL_MAGIC 0xdeadbeef

enum {
	SERVER_PORT = 7070,
	CONTROL_SIZE = 44, /* from id to node */
	/* Verbs. A reply has 0 for an error. */
	ATTACH = 1,
	DETACH = 2,
	SET_IS_SM = 9
};

struct control {
	uint32_t magic, slot, verb, size;
	uint32_t id; /* ATTACH: the client's UDP port, and in the reply its slot. SET_IS_SM: 0 or 1
		      */
	uint32_t qp, is_sm;
	char node[32], rest[20];
};

/* In network order, and a LID in the first two bytes. A status reports the request's loss. */
struct datagram {
	uint32_t to_lid, from_lid, to_qp, from_qp, status;
	uint64_t size;
	uint8_t mad[256];
};
