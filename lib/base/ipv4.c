/* SPDX-License-Identifier: MIT */
#include "lib/base/ipv4.h"

#include <arpa/inet.h>

#include "lib/base/number.h"
#include "lib/base/text.h"

static uint32_t host_bits(int prefix)
{
	return prefix >= 32 ? 0 : UINT32_MAX >> prefix;
}

static int parse_dotted(const char *text, size_t length, uint32_t *address)
{
	char dotted[INET_ADDRSTRLEN] = "";
	struct in_addr parsed;

	if (length >= sizeof(dotted) ||
	    inet_pton(AF_INET, memcpy(dotted, text, length), &parsed) != 1)
		return -1;
	*address = ntohl(parsed.s_addr);
	return 0;
}

int ipv4_parse(const char *text, int default_prefix, struct ipv4 *parsed)
{
	const char *slash = strchrnul(text, '/');
	struct ipv4 result = { .prefix = default_prefix };
	uint32_t mask;

	if (parse_dotted(text, (size_t)(slash - text), &result.address))
		return -1;
	if (*slash && number_parse_int(slash + 1, 32, &result.prefix)) {
		if (parse_dotted(slash + 1, strlen(slash + 1), &mask))
			return -1;
		result.prefix = __builtin_popcount(mask);
		if (mask != ~host_bits(result.prefix))
			return -1;
	}
	*parsed = result;
	return 0;
}

int ipv4_parse_subnet(const char *text, struct ipv4 *subnet)
{
	struct ipv4 parsed;

	if (ipv4_parse(text, 24, &parsed) ||
	    (parsed.prefix != 8 && parsed.prefix != 16 && parsed.prefix != 24))
		return -1;
	*subnet = (struct ipv4){ parsed.address & ~host_bits(parsed.prefix), parsed.prefix };
	return 0;
}

int ipv4_derive(struct ipv4 subnet, uint32_t source, struct ipv4 *derived)
{
	uint32_t host = source & host_bits(subnet.prefix);

	if (host == 0 || host == host_bits(subnet.prefix))
		return -1;
	*derived = (struct ipv4){ subnet.address | host, subnet.prefix };
	return 0;
}

bool ipv4_is_loopback(uint32_t address)
{
	return address >> 24 == 127;
}

bool ipv4_is_link_local(uint32_t address)
{
	return address >> 16 == 0xa9fe;
}

const char *ipv4_format_address(struct arena *arena, uint32_t address)
{
	return text_format(arena, "%u.%u.%u.%u", address >> 24, address >> 16 & 0xff,
			   address >> 8 & 0xff, address & 0xff);
}

const char *ipv4_format(struct arena *arena, struct ipv4 ipv4)
{
	return text_format(arena, "%s/%d", ipv4_format_address(arena, ipv4.address), ipv4.prefix);
}
