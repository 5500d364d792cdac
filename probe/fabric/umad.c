/* SPDX-License-Identifier: MIT */
#include "probe/fabric/umad.h"

#include <dlfcn.h>
#include <infiniband/umad.h>

#include "lib/base/clock.h"

enum {
	GENERAL_QP = 1,
	/* The kernel reports a loss itself. This is for when it does not. */
	SLACK_MS = 10
};

#define GENERAL_QKEY ((int)0x80010000)

/* The library is loaded at run time, so a node without it still has every other check. */
struct umad {
	__typeof__(umad_open_port) *open_port;
	__typeof__(umad_close_port) *close_port;
	__typeof__(umad_register) *add_agent;
	__typeof__(umad_get_mad) *get_mad;
	__typeof__(umad_set_addr) *set_addr;
	__typeof__(umad_send) *send;
	__typeof__(umad_recv) *recv;
	__typeof__(umad_status) *status;
	int fd;
	int agents[UINT8_MAX + 1]; /* by class; negative until it is needed */
};

static int load(struct umad *umad)
{
	void *library = dlopen("libibumad.so.3", RTLD_NOW | RTLD_LOCAL);
	const struct {
		const char *name;
		void *function;
	} symbols[] = {
		{ "umad_open_port", &umad->open_port }, { "umad_close_port", &umad->close_port },
		{ "umad_register", &umad->add_agent },	{ "umad_get_mad", &umad->get_mad },
		{ "umad_set_addr", &umad->set_addr },	{ "umad_send", &umad->send },
		{ "umad_recv", &umad->recv },		{ "umad_status", &umad->status },
	};

	for (size_t i = 0; i < LENGTH(symbols); i++) {
		void *symbol = library ? dlsym(library, symbols[i].name) : NULL;

		if (!symbol)
			return -1;
		memcpy(symbols[i].function, &symbol, sizeof(symbol));
	}
	return 0;
}

/* An agent with no methods gets only the replies to its own requests. */
static int agent_for(struct umad *umad, enum mad_class class, int version)
{
	if (umad->agents[class] < 0)
		umad->agents[class] = umad->add_agent(umad->fd, (int)class, version, 0, NULL);
	return umad->agents[class];
}

static size_t exchange(void *context, const struct mad *request, struct mad *reply)
{
	struct umad *umad = context;
	enum mad_class class = mad_class(request);
	bool is_general = class != MAD_DIRECTED && class != MAD_ROUTED;
	int agent = agent_for(umad, class, mad_class_version(request));
	uint64_t packet[(sizeof(struct ib_user_mad) + MAD_BYTES) / sizeof(uint64_t)] = { 0 };

	memcpy(umad->get_mad(packet), request->bytes, MAD_BYTES);
	umad->set_addr(packet, request->lid, is_general ? GENERAL_QP : 0, 0,
		       is_general ? GENERAL_QKEY : 0);
	if (agent < 0 || umad->send(umad->fd, agent, packet, MAD_BYTES, REPLY_MS, 0) < 0)
		return 0;

	double until = clock_now() + (REPLY_MS + SLACK_MS) / 1e3;
	for (;;) {
		int left = (int)((until - clock_now()) * 1e3), length = MAD_BYTES;

		if (left <= 0 || umad->recv(umad->fd, packet, &length, left) < 0)
			return 0;
		memcpy(reply->bytes, umad->get_mad(packet), MAD_BYTES);
		if (mad_same_id(request, reply)) /* else it is a late one, to an earlier request */
			return umad->status(packet) || length < 0 ? 0 : (size_t)length;
	}
}

enum obstacle wire_open(struct arena *arena, const struct port *port, struct wire *wire)
{
	struct umad *umad = arena_alloc(arena, 1, sizeof(*umad));

	memset(umad->agents, -1, sizeof(umad->agents));
	wire->exchange = exchange;
	wire->context = umad;
	if (load(umad))
		return OBSTACLE_NO_LIBRARY;
	umad->fd = umad->open_port(port->device, port->number);
	if (umad->fd < 0)
		return OBSTACLE_CANNOT_OPEN;
	if (agent_for(umad, MAD_DIRECTED, 1) >= 0)
		return OBSTACLE_NONE;
	wire_close(wire);
	return OBSTACLE_NO_QP0;
}

void wire_close(struct wire *wire)
{
	struct umad *umad = wire->context;

	umad->close_port(umad->fd);
}
