/* SPDX-License-Identifier: MIT */
/* A port that is open for the self-test, and how a queue pair on it addresses another port. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/selftest.h"
#include "probe/libibverbs.h"

enum {
	PKEYS_READ = 32
};

struct endpoint {
	const struct port *port;
	struct ibv_context *context;
	struct ibv_pd *domain; /* NULL if the port did not open */
	const char *problem;
	struct ibv_port_attr attributes;
	/* On RoCE, the first GID of each kind; on InfiniBand, the port's own. */
	struct {
		bool exists;
		uint8_t index;
		union ibv_gid gid;
	} gids[ROCE_PATHS];
	uint16_t pkeys[PKEYS_READ];
};

/* One direction of a connection. */
struct route {
	struct ibv_ah_attr address;
	uint16_t pkey_index;
	enum ibv_mtu mtu;
};

/* The process's exit closes it. */
struct endpoint endpoint_open(struct sysroot *root, const struct verbs *verbs,
			      const struct port *port);
/*
 * The routes from a to b and back, by that path. pkey is the site's partition, or 0. Returns false
 * if they have no such path, or no partition in which they may talk.
 */
bool endpoint_route(const struct endpoint *a, const struct endpoint *b, int path, int pkey,
		    struct route routes[2]);
