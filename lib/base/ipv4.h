/* SPDX-License-Identifier: MIT */
/* IPv4 addresses, in host byte order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/arena.h"

struct ipv4 {
	uint32_t address;
	int prefix;
};

/* "A.B.C.D", "A.B.C.D/N" or "A.B.C.D/M.M.M.M". Returns -1 for anything else. */
int ipv4_parse(const char *text, int default_prefix, struct ipv4 *parsed);
/* A subnet that IPoIB addresses can be derived in: /8, /16, or /24, which is the default. */
int ipv4_parse_subnet(const char *text, struct ipv4 *subnet);

/* The subnet's network part with the rest of source. Returns -1 if that is all 0 or all 255. */
int ipv4_derive(struct ipv4 subnet, uint32_t source, struct ipv4 *derived);

bool ipv4_is_loopback(uint32_t address);
bool ipv4_is_link_local(uint32_t address);

const char *ipv4_format_address(struct arena *arena, uint32_t address);
/* With its prefix. */
const char *ipv4_format(struct arena *arena, struct ipv4 ipv4);
