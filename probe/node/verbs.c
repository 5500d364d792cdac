/* SPDX-License-Identifier: MIT */
/* Whether each port opens through libibverbs. A port can be ACTIVE in sysfs, and still not open. */
#include <dlfcn.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>

#include "lib/read/uverbs.h"
#include "probe/node/read.h"
#include "probe/parallel.h"

struct verbs {
	struct ibv_device **(*get_device_list)(int *count);
	const char *(*get_device_name)(struct ibv_device *device);
	struct ibv_context *(*open_device)(struct ibv_device *device);
	int (*query_port)(struct ibv_context *context, uint8_t port,
			  struct ibv_port_attr *attributes);
	int (*close_device)(struct ibv_context *context);
	struct ibv_device **devices;
	const char *problem; /* why there is no list of devices */
	int shortage;	     /* an errno that may have cut the list short, or 0 */
};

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

/* It is never unloaded, as its providers would not survive that. */
static void load(struct arena *arena, struct verbs *verbs)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL);
	const struct {
		const char *name;
		void *function;
	} symbols[] = {
		{ "ibv_get_device_list", &verbs->get_device_list },
		{ "ibv_get_device_name", &verbs->get_device_name },
		{ "ibv_open_device", &verbs->open_device },
		{ "ibv_query_port", &verbs->query_port },
		{ "ibv_close_device", &verbs->close_device },
	};

	verbs->problem = "libibverbs cannot be loaded: install libibverbs1 and ibverbs-providers";
	for (size_t i = 0; i < LENGTH(symbols); i++) {
		void *symbol = library ? dlvsym(library, symbols[i].name, "IBVERBS_1.1") : NULL;

		if (!symbol)
			return;
		memcpy(symbols[i].function, &symbol, sizeof(symbol));
	}
	errno = 0;
	verbs->devices = verbs->get_device_list(NULL);
	/* The library skips a device or a provider if it runs out of memory or descriptors. */
	verbs->shortage = file_error_is_shortage(errno) ? errno : 0;
	verbs->problem = verbs->devices
				 ? NULL
				 : text_format(arena, "libibverbs cannot list the devices: %s",
					       strerror(errno));
}

static void query(const struct verbs *verbs, struct ibv_device *device, struct port *port)
{
	struct ibv_context *context = verbs->open_device(device);
	struct ibv_port_attr attributes = { 0 };
	int error =
		context ? verbs->query_port(context, (uint8_t)port->number, &attributes) : errno;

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

	(void)root;
	if (!verbs->devices) {
		set_problem(port, UNKNOWN, "%s", verbs->problem);
		return;
	}
	for (struct ibv_device **device = verbs->devices; *device; device++) {
		if (text_is(verbs->get_device_name(*device), port->device)) {
			query(verbs, *device, port);
			return;
		}
	}
	if (verbs->shortage)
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
	struct verbs verbs = { 0 };

	FOR_EACH (port, &node->ports)
		if (is_to_be_opened(port, request) && node_opens(root, port))
			PUSH(root->arena, &ports, port);
	if (!ports.count)
		return;
	load(root->arena, &verbs);
	read_side_by_side(root, &ports, ask_library, &verbs);
}

void read_verbs(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	if (sysroot_is_live(root))
		open_devices(root, request, node);
	else
		read_stubs(root, request, node);
}
