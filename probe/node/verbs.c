/* SPDX-License-Identifier: MIT */
/* Whether each port opens through libibverbs. A port can be ACTIVE in sysfs, and still not open. */
#include <errno.h>
#include <stdio.h>

#include "lib/read/uverbs.h"
#include "probe/libibverbs.h"
#include "probe/node/read.h"
#include "probe/parallel.h"

PRINTF(3) static void set_problem(struct port *port, enum answer opens, const char *format, ...)
{
	va_list arguments;

	port->opens = opens;
	va_start(arguments, format);
	vsnprintf(port->open_problem, sizeof(port->open_problem), format, arguments);
	va_end(arguments);
}

/* A shortage or a denial is about the caller or a busy node, so the card's state is unknown. */
static enum answer verdict_on(int error)
{
	bool busy = file_error_is_shortage(error) || error == EAGAIN || error == EINTR;

	return busy || error == EPERM || error == EACCES ? UNKNOWN : NO;
}

static void query(const struct verbs *verbs, struct ibv_device *device, struct port *port)
{
	struct ibv_context *context = verbs->open_device(device);
	struct ibv_port_attr attributes = { 0 };
	int error = context ? verbs_query_port(verbs, context, port->number, &attributes) : errno;

	if (context)
		verbs->close_device(context);
	if (error || !context) {
		set_problem(port, verdict_on(error), "libibverbs cannot %s it (%s): see dmesg",
			    context ? "query" : "open", strerror(error));
		return;
	}
	port->opens = YES;
	if (attributes.state >= IBV_PORT_DOWN && attributes.state <= IBV_PORT_ACTIVE_DEFER)
		port->state = (enum port_state)attributes.state;
	port->physical_state = attributes.phys_state;
}

static void ask_library(struct sysroot *root, struct port *port, const void *context)
{
	const struct verbs *verbs = context;
	struct ibv_device *device = verbs_find(verbs, port->device);

	(void)root;
	if (device)
		query(verbs, device, port);
	else if (verbs->problem)
		set_problem(port, UNKNOWN, "%s", verbs->problem);
	else if (verbs->shortage)
		set_problem(port, UNKNOWN, "libibverbs cannot list it: %s",
			    strerror(verbs->shortage));
	else
		set_problem(port, NO,
			    "libibverbs has no provider for it: install ibverbs-providers");
}

/* libibverbs stalls for five seconds on a device file that does not open, so we try it first. */
static bool node_opens(const struct sysroot *root, struct port *port)
{
	if (!*port->uverbs)
		set_problem(port, NO, "it has no uverbs node: run modprobe ib_uverbs");
	else if (uverbs_try_open(root, port))
		set_problem(port, verdict_on(errno),
			    "/dev/infiniband/%s does not open (%s): check rdma-core's udev rules",
			    port->uverbs, strerror(errno));
	else
		return true;
	return false;
}

static bool is_to_be_opened(const struct port *port, const struct probe_request *request)
{
	return port_is_active(port) && !port_is_psm(port) &&
	       (port_is_candidate(port) || (reads_every_port(request) && !port->manages_switches));
}

/* A sysroot's stub is empty if the device opened; else "unknown: " or "failed: ", and why. */
static void read_stubs(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	bool all_open = uverbs_has_no_stubs(root);

	FOR_EACH (port, &node->ports) {
		if (!is_to_be_opened(port, request))
			continue;

		const char *stub = all_open ? ""
					    : sysroot_text(root, "dev/infiniband/%s", port->uverbs),
			   *why;
		if (stub && (why = text_after(stub, "unknown: ")))
			set_problem(port, UNKNOWN, "%.*s", (int)strcspn(why, "\n"), why);
		else if (stub && (why = text_after(stub, "failed: ")))
			set_problem(port, NO, "%.*s", (int)strcspn(why, "\n"), why);
		else if (stub || node_opens(root, port))
			port->opens = YES;
	}
}

static void open_devices(struct sysroot *root, const struct probe_request *request,
			 struct node *node)
{
	struct port_list ports = { 0 };

	FOR_EACH (port, &node->ports)
		if (is_to_be_opened(port, request) && node_opens(root, port))
			PUSH(root->arena, &ports, port);
	if (!ports.count)
		return;

	struct verbs verbs = verbs_load(root->arena);
	read_side_by_side(root, &ports, ask_library, &verbs);
}

void read_verbs(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	if (sysroot_is_live(root))
		open_devices(root, request, node);
	else
		read_stubs(root, request, node);
}
