/* SPDX-License-Identifier: MIT */
/* The layouts are those of the InfiniBand Architecture Specification, volume 1, 13 to 16. */
#include "probe/fabric/mad.h"

#include <sys/param.h>

/* Offsets in a datagram. */
enum {
	AT_BASE_VERSION = 0,
	AT_CLASS = 1,
	AT_CLASS_VERSION = 2,
	AT_METHOD = 3,
	AT_STATUS = 4,
	AT_HOP_COUNT = 7,
	AT_ID = 12, /* the lower half; the kernel owns the upper */
	AT_ATTRIBUTE = 16,
	AT_MODIFIER = 20,
	AT_DIRECTED_LIDS = 32,
	AT_DATA = 64,
	AT_PATH = 128,
	DATA_BYTES = 64
};

enum {
	METHOD_GET = 0x01,
	METHOD_RESPONSE = 0x81,
	STATUS_MASK = 0x7fff, /* less a directed datagram's direction */
	STATUS_BUSY = 1,
	PERMISSIVE_LID = 0xffff,
	UNICAST_LID_MAX = 0xbfff,
	PORT_MAX = 254,
	TYPE_ADAPTER = 1,
	TYPE_SWITCH = 2,
	TYPE_ROUTER = 3,
	STATE_DOWN = 1,
	STATE_ACTIVE = 4,
	SM_MASTER = 3,
	HAS_EXTENDED_SPEEDS = 0x4000,
	HAS_XDR = 0x800,
	NO_EXTENDED_SPEED = 30,
	PLAIN_SPEEDS = 7,	   /* SDR, DDR and QDR */
	EXTENDED_SPEEDS = 15 << 3, /* FDR to NDR */
	SPEED_XDR = 1 << 7
};

static uint64_t get(const uint8_t *at, int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | *at++;
	return value;
}

static void put(uint8_t *at, int size, uint64_t value)
{
	for (; size--; value >>= 8)
		at[size] = (uint8_t)value;
}

struct mad mad_routed(enum mad_class class, int lid, enum mad_attribute attribute, int port)
{
	struct mad mad = { .lid = lid };

	mad.bytes[AT_BASE_VERSION] = 1;
	mad.bytes[AT_CLASS] = (uint8_t) class;
	mad.bytes[AT_CLASS_VERSION] = class == MAD_ADMINISTRATION ? 2 : 1;
	mad.bytes[AT_METHOD] = METHOD_GET;
	put(mad.bytes + AT_ATTRIBUTE, 2, attribute);
	mad.bytes[class == MAD_PERFORMANCE ? AT_DATA + 1 : AT_MODIFIER + 3] = (uint8_t)port;
	return mad;
}

struct mad mad_directed(struct route route, enum mad_attribute attribute, int port)
{
	struct mad mad = mad_routed(MAD_DIRECTED, PERMISSIVE_LID, attribute, port);

	mad.bytes[AT_HOP_COUNT] = (uint8_t)route.hops;
	put(mad.bytes + AT_DIRECTED_LIDS, 4, UINT32_MAX);
	for (int hop = 0; hop < route.hops; hop++)
		mad.bytes[AT_PATH + 1 + hop] = (uint8_t)route.ports[hop];
	return mad;
}

enum mad_class mad_class(const struct mad *mad)
{
	return (enum mad_class)mad->bytes[AT_CLASS];
}

int mad_class_version(const struct mad *mad)
{
	return mad->bytes[AT_CLASS_VERSION];
}

void mad_set_id(struct mad *mad, uint32_t id)
{
	put(mad->bytes + AT_ID, 4, id);
}

static bool agree(const struct mad *a, const struct mad *b, int at, int size)
{
	return get(a->bytes + at, size) == get(b->bytes + at, size);
}

bool mad_same_id(const struct mad *a, const struct mad *b)
{
	return agree(a, b, AT_ID, 4);
}

enum mad_outcome mad_check(const struct mad *request, const struct mad *reply, size_t length)
{
	/* Of the administrator's reply, only the header counts. */
	size_t least =
		mad_class(request) == MAD_ADMINISTRATION ? AT_MODIFIER : AT_DATA + DATA_BYTES;
	uint64_t status = get(reply->bytes + AT_STATUS, 2) & STATUS_MASK;

	if (length < least || length > MAD_BYTES || !agree(request, reply, AT_BASE_VERSION, 2) ||
	    reply->bytes[AT_METHOD] != METHOD_RESPONSE || !mad_same_id(request, reply) ||
	    !agree(request, reply, AT_ATTRIBUTE, 2) || status == STATUS_BUSY)
		return MAD_LOST;
	return status ? MAD_REFUSED : MAD_ANSWERED;
}

int mad_node_info(const struct mad *reply, struct node_info *node)
{
	const uint8_t *data = reply->bytes + AT_DATA;
	int type = data[2];

	*node = (struct node_info){ .guid = get(data + 12, 8),
				    .is_adapter = type == TYPE_ADAPTER,
				    .is_switch = type == TYPE_SWITCH,
				    .ports = data[3],
				    .entry_port = data[36] };
	if (type < TYPE_ADAPTER || type > TYPE_ROUTER || !node->guid || node->ports > PORT_MAX)
		return -1;
	return node->entry_port >= 1 && node->entry_port <= node->ports ? 0 : -1;
}

int mad_port_info(const struct mad *reply, struct port_info *port)
{
	const uint8_t *data = reply->bytes + AT_DATA;
	int lid = (int)get(data + 16, 2), state = data[32] & 15;
	unsigned extended = (data[63] & 31) == NO_EXTENDED_SPEED ? 0 : data[63] & 15U;

	*port = (struct port_info){
		.lid = lid <= UNICAST_LID_MAX ? lid : 0,
		.is_down = state == STATE_DOWN,
		.width = data[31],
		.widths_enabled = data[29],
		.speed = (data[35] >> 4 & 7U) | (data[62] >> 4 & 15U) << 3 |
			 (data[56] >> 5 & 3 ? SPEED_XDR : 0),
		.speeds_enabled = (data[35] & 7U) | extended << 3 | (data[56] & 1 ? SPEED_XDR : 0),
		.speeds_valid = (unsigned)PLAIN_SPEEDS |
				(get(data + 20, 4) & HAS_EXTENDED_SPEEDS ? EXTENDED_SPEEDS : 0U) |
				(get(data + 60, 2) & HAS_XDR ? SPEED_XDR : 0U),
	};
	return state >= STATE_DOWN && state <= STATE_ACTIVE ? 0 : -1;
}

int mad_counters(const struct mad *reply, int port, int counts[FAR_COUNTERS])
{
	const uint8_t *data = reply->bytes + AT_DATA;

	counts[FAR_SYMBOL] = (int)get(data + 4, 2);
	counts[FAR_RECOVERY] = data[6];
	counts[FAR_RECEIVE] = (int)get(data + 8, 2);
	counts[FAR_INTEGRITY] = data[19] >> 4;
	counts[FAR_OVERRUN] = data[19] & 15;
	return data[1] == port ? 0 : -1;
}

void mad_description(const struct mad *reply, char text[65])
{
	memcpy(text, reply->bytes + AT_DATA, DATA_BYTES);
	text[DATA_BYTES] = '\0';
}

uint64_t mad_master_guid(const struct mad *reply)
{
	const uint8_t *data = reply->bytes + AT_DATA;

	return (data[20] & 15) == SM_MASTER ? get(data, 8) : 0;
}

static struct link_mode best_of(unsigned widths, unsigned speeds)
{
	static const int lanes[] = { 1, 4, 8, 12, 2 }; /* by bit */
	struct link_mode best = { 0 };

	for (size_t bit = 0; bit < LENGTH(lanes); bit++)
		if ((widths >> bit & 1) && lanes[bit] > best.lanes)
			best.lanes = lanes[bit];
	for (; speeds; speeds >>= 1)
		best.speed++;
	return best;
}

void mad_link_modes(const struct port_info *near, const struct port_info *far, struct cable *cable)
{
	cable->mode = best_of(near->width, near->speed & near->speeds_valid);
	cable->best_mode = best_of(near->widths_enabled & far->widths_enabled,
				   near->speeds_enabled & near->speeds_valid & far->speeds_enabled &
					   far->speeds_valid);
	cable->top_rate = MAX(cable->top_rate, link_mode_rate(cable->mode));
}
