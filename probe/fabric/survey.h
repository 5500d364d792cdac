/* SPDX-License-Identifier: MIT */
/* The questions that go out through one port. docs/fabric.md lists them. */
#pragma once

#include "lib/model/node.h"
#include "probe/fabric/mad.h"

enum {
	REPLY_MS = 200 /* as long as OpenSM waits */
};

#define WIRE_FORBIDDEN SIZE_MAX

struct wire {
	/*
	 * Sends one datagram. Returns the length of the reply, 0 after REPLY_MS at most, or
	 * WIRE_FORBIDDEN if the port may not send it.
	 */
	size_t (*exchange)(void *context, const struct mad *request, struct mad *reply);
	void *context;
	double deadline; /* in clock_now's terms */
};

/*
 * Brings the port's cable up to date. Unless it is due, only the switch's GUID and the manager are
 * asked for. What gets no answer stays as it was, and what there was no time for stays due.
 */
void survey_port(const struct wire *wire, struct port *port, int64_t now, int64_t next_due);
