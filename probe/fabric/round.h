/* SPDX-License-Identifier: MIT */
/* One round of queries to the fabric: which ports are asked, when, and for how long. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/probe_request.h"
#include "probe/fabric/survey.h"

struct round_port {
	struct port *port;
	struct wire wire;
	enum obstacle obstacle; /* why the wire is not open */
};

/* The ports that are to be asked, in their order. */
struct round {
	ARRAY_OF(struct round_port);
	bool is_snapshot;
};

/* The half that needs root: it opens the ports, if any query is due. It sends nothing. */
struct round round_open(struct sysroot *root, const struct probe_request *request,
			struct node *node);
/* Asks, closes the ports, and settles each port's fabric. It ends by the request's deadline. */
void round_ask(struct sysroot *root, const struct probe_request *request, const struct round *round,
	       struct node *node);
