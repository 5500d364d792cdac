/* SPDX-License-Identifier: MIT */
#include "lib/read/gids.h"

#include <errno.h>

#define GIDS "sys/class/infiniband/%s/ports/%d/gids"

/* A hole reads as zeros, or on some kernels fails. */
static bool gid_is_empty(struct sysroot *root, const struct port *port, int index)
{
	const char *gid = sysroot_text(root, GIDS "/%d", port->device, port->number, index);

	if (gid)
		return !gid[strspn(gid, "0:")];
	return (errno == ENOENT || errno == EINVAL) &&
	       sysroot_exists(root, GIDS, port->device, port->number);
}

static struct ports ports_lacking_gid(struct sysroot *root, const struct ports *ports, int index)
{
	struct ports lacking = { 0 };

	FOR_EACH (port, ports)
		if (index >= 0 && (*port)->link_layer == LINK_ETHERNET &&
		    gid_is_empty(root, *port, index))
			PUSH(root->arena, &lacking, *port);
	return lacking;
}

void read_empty_gids(struct sysroot *root, const struct ports *ports, struct task *task)
{
	for (enum gid_variable variable = 0; variable < GID_VARIABLE_COUNT; variable++)
		task->empty_gid[variable] =
			ports_lacking_gid(root, ports, plan_gid_index(task, variable));
}
