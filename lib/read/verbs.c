/* SPDX-License-Identifier: MIT */
/* sysfs describes, libibverbs decides: whether each port really opens. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/read/parallel.h"
#include "lib/read/read.h"

struct verbs {
	struct ibv_device **(*get_device_list)(int *count);
	const char *(*get_device_name)(struct ibv_device *device);
	struct ibv_context *(*open_device)(struct ibv_device *device);
	int (*query_port)(struct ibv_context *context, uint8_t port,
			  struct ibv_port_attr *attributes);
	int (*close_device)(struct ibv_context *context);
	const struct port *ports;
	bool *to_ask; /* for each of them */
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

/* These say something about the caller or a busy node, and nothing about the card. */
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
	/* It passes over a device or a provider that it has no memory or descriptor for. */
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
	if (!verbs->to_ask[port - verbs->ports])
		return;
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

static bool has_no_stubs(const struct sysroot *root)
{
	return !sysroot_is_live(root) && access(sysroot_path(root, "dev/infiniband"), F_OK) &&
	       errno == ENOENT;
}

int read_may_open(const struct sysroot *root, const struct port *port)
{
	int fd = open(sysroot_path(root, "dev/infiniband/%s", port->uverbs),
		      (sysroot_is_live(root) ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOCTTY);
	int cause = errno;

	if (fd >= 0)
		return close(fd);
	if (has_no_stubs(root))
		return 0;
	errno = cause;
	return -1;
}

/* Given a node that does not open, libibverbs would stall for five seconds. */
static bool node_opens(const struct sysroot *root, struct port *port)
{
	if (!*port->uverbs)
		set_problem(port, NO, "it has no uverbs node: run modprobe ib_uverbs");
	else if (read_may_open(root, port))
		set_problem(port, verdict_on(errno),
			    "/dev/infiniband/%s does not open (%s): check rdma-core's udev rules",
			    port->uverbs, strerror(errno));
	else
		return true;
	return false;
}

static bool is_to_be_opened(const struct port *port, unsigned scope)
{
	return port_is_active(port) && !port_is_psm(port) &&
	       (port_is_candidate(port) || ((scope & READ_DETAILS) && !port->manages_switches));
}

/* A sysroot's stub is empty if the device opened; else "unknown: " or "failed: ", and why. */
static void read_stubs(struct sysroot *root, unsigned scope, struct node *node)
{
	bool all_open = has_no_stubs(root);

	FOR_EACH (port, &node->ports) {
		if (!is_to_be_opened(port, scope))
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

static void open_devices(struct sysroot *root, unsigned scope, struct node *node)
{
	struct verbs verbs = { .ports = node->ports.at,
			       .to_ask =
				       arena_alloc(root->arena, node->ports.count, sizeof(bool)) };
	bool needs_library = false;

	FOR_EACH (port, &node->ports)
		if (is_to_be_opened(port, scope) && node_opens(root, port))
			needs_library = verbs.to_ask[port - node->ports.at] = true;
	if (!needs_library)
		return;
	load(root->arena, &verbs);
	read_side_by_side(root, node, ask_library, &verbs);
}

void read_verbs(struct sysroot *root, unsigned scope, struct node *node)
{
	if (sysroot_is_live(root))
		open_devices(root, scope, node);
	else
		read_stubs(root, scope, node);
}
