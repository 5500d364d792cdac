/* SPDX-License-Identifier: MIT */
/* Apart from probe.c, so that the plugin links nothing that asks the fabric. */
#include "lib/read/fabric.h"
#include "lib/read/probe.h"

struct probe probe_node(const struct sysroot *root, const struct read_request *request,
			double deadline)
{
	struct probing probing = probe_start(root, request);
	struct probe probe = probe_finish(&probing, deadline);

	if ((request->scope & READ_FABRIC) && !request->asks_later)
		fabric_ask(&probing.root, request, &probe.node, deadline);
	return probe;
}
