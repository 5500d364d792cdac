/* SPDX-License-Identifier: MIT */
/* The kernel's sock_diag, for TCP. A failure yields no reports. */
#pragma once

#include "probe/tcp/tally.h"

/* One socket, as the kernel describes it. */
struct socket_report {
	struct tcp_connection connection;
	uint16_t port;
	bool listens, stays_on_node;
};

struct socket_reports {
	ARRAY_OF(struct socket_report);
};

void diag_list(struct arena *arena, struct socket_reports *reports);
/* A descriptor on which each socket that closes is reported, or -1. */
int diag_subscribe(void);
/* Takes what is ready there. */
void diag_take_closings(struct arena *arena, int fd, struct socket_reports *reports);
