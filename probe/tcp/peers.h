/* SPDX-License-Identifier: MIT */
/* Tells a job's other nodes from servers, by their addresses. */
#pragma once

#include "probe/tcp/tally.h"

/* Whether a DNS name is that of a node in the host list. It cuts the name up. */
bool peer_name_is_among(char *name, const char *nodes);
/* Adds up the bytes of those peers that are among the nodes of a host list. It may wait for DNS. */
void peers_among(const struct tcp_peers *peers, const char *nodes, uint64_t *bytes);
