/* SPDX-License-Identifier: MIT */
#include "probe/fabric/umad.h"

#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>

#include "lib/base/clock.h"
#include "probe/node/read.h"

enum {
	GENERAL_QP = 1,
	DEFAULT_PKEY = 0x7fff, /* less the bit for full membership */
	/* The kernel reports a loss itself. This is for when it does not. */
	SLACK_MS = 10
};

#define GENERAL_QKEY ((int)0x80010000)
#define ADMINISTRATOR_GUID 0x0200000000000002 /* the same on every subnet */

/* The library is loaded at run time, so a node without it still has every other check. */
struct umad {
	__typeof__(umad_open_port) *open_port;
	__typeof__(umad_close_port) *close_port;
	__typeof__(umad_register) *add_agent;
	__typeof__(umad_get_mad) *get_mad;
	__typeof__(umad_set_addr) *set_addr;
	__typeof__(umad_set_pkey) *set_pkey;
	__typeof__(umad_set_grh) *set_grh;
	__typeof__(umad_send) *send;
	__typeof__(umad_recv) *recv;
	__typeof__(umad_status) *status;
	int fd;
	int agents[UINT8_MAX + 1]; /* by class; negative until it is needed */
	bool has_smi;
	int pkey_index, service_level; /* for the general QP */
	uint64_t subnet_prefix;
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
		{ "umad_set_pkey", &umad->set_pkey },	{ "umad_set_grh", &umad->set_grh },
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

/* Returns a negative number, with errno set, if the kernel does not take the datagram. */
static int send_request(struct umad *umad, const struct mad *request, void *packet)
{
	enum mad_class class = mad_class(request);
	bool is_general = class != MAD_DIRECTED && class != MAD_ROUTED;
	struct ib_mad_addr administrator = { .ib_gid.global = { htobe64(umad->subnet_prefix),
								htobe64(ADMINISTRATOR_GUID) } };

	errno = EPERM;
	if (!is_general && !umad->has_smi)
		return -1;

	int agent = agent_for(umad, class, mad_class_version(request));
	if (agent < 0)
		return -1;
	memcpy(umad->get_mad(packet), request->bytes, MAD_BYTES);
	if (is_general) {
		umad->set_addr(packet, request->lid, GENERAL_QP, umad->service_level, GENERAL_QKEY);
		umad->set_pkey(packet, umad->pkey_index);
	} else {
		umad->set_addr(packet, request->lid, 0, 0, 0);
	}

	int result = umad->send(umad->fd, agent, packet, MAD_BYTES, REPLY_MS, 0);
	if (result >= 0 || errno != EINVAL || class != MAD_ADMINISTRATION)
		return result;
	/* A virtual function may require a global route header. sysfs does not say so. */
	umad->set_grh(packet, &administrator);
	return umad->send(umad->fd, agent, packet, MAD_BYTES, REPLY_MS, 0);
}

static size_t exchange(void *context, const struct mad *request, struct mad *reply)
{
	struct umad *umad = context;
	uint64_t packet[(sizeof(struct ib_user_mad) + MAD_BYTES) / sizeof(uint64_t)] = { 0 };

	/* Any other error, such as a lack of memory, may pass. */
	if (send_request(umad, request, packet) < 0)
		return errno == EPERM || errno == EINVAL || errno == EPROTONOSUPPORT
			       ? WIRE_FORBIDDEN
			       : 0;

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

enum obstacle wire_open(struct sysroot *root, const struct port *port, struct wire *wire)
{
	struct umad *umad = arena_alloc(root->arena, 1, sizeof(*umad));

	memset(umad->agents, -1, sizeof(umad->agents));
	wire->exchange = exchange;
	wire->context = umad;
	if (load(umad))
		return OBSTACLE_NO_LIBRARY;
	umad->has_smi = port_count(root, port, "has_smi"); /* only OFED has this file */

	uint64_t level = port_count(root, port, "sm_sl");
	umad->service_level = level == NO_COUNT ? 0 : (int)(level & 15);
	/* A manager may put a tenant's partition first. As in the kernel, no default one means 0.
	 */
	if (port_find_pkey(root, port, DEFAULT_PKEY, &umad->pkey_index) != YES)
		umad->pkey_index = 0;
	umad->subnet_prefix = port->subnet_prefix;
	umad->fd = umad->open_port(port->device, port->number);
	return umad->fd < 0 ? OBSTACLE_CANNOT_OPEN : OBSTACLE_NONE;
}

void wire_close(struct wire *wire)
{
	struct umad *umad = wire->context;

	umad->close_port(umad->fd);
}
