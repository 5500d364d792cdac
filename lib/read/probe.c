/* SPDX-License-Identifier: MIT */
#include "lib/read/probe.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "lib/read/stuck.h"

/*
 * The child sends a header and every array of the node, before it touches libibverbs. Then it
 * sends the ports again. So if a provider crashes, what sysfs said is still known.
 */
/* clang-format off */
#define NODE_ARRAYS(X) \
	X(ports) \
	X(interfaces) \
	X(addresses) \
	X(driverless) \
	X(passed_through) \
	X(numa_nodes) \
	X(distances) \
	X(cpus) \
	X(gpus) \
	X(card_events)
/* clang-format on */

struct header {
	char read_error[256];
	struct node node; /* for its facts and counts; its pointers are the child's */
};

struct errand {
	struct sysroot root;
	const struct read_request *request;
};

#define BYTES(array) ((array).count * sizeof(*(array).at))

/* A send may wait long for a busy parent. Only a read of the hardware has a deadline. */
static int begin_reading(const struct errand *errand)
{
	child_set_own_deadline(config_probe_seconds(errand->request->config));
	return stuck_announce(errand->root.arena, errand->request);
}

static void end_reading(int lock)
{
	child_set_own_deadline(0);
	close(lock);
}

static int read_and_send(int fd, void *context)
{
	struct errand *errand = context;
	struct header header = { 0 };
	struct node *node = &header.node;

	if (errand->request->for_job)
		cgroup_leave_job(errand->root.arena);

	int lock = begin_reading(errand);
	if (read_node(&errand->root, errand->request, node))
		strncpy(header.read_error, errand->root.read_error, sizeof(header.read_error) - 1);
	end_reading(lock);

	int failed = file_write_all(fd, &header, sizeof(header));
	if (*header.read_error)
		return 0;
#define SEND(array) failed = failed || file_write_all(fd, node->array.at, BYTES(node->array));
	NODE_ARRAYS(SEND)
	lock = begin_reading(errand);
	read_verbs(&errand->root, errand->request->scope, node);
	end_reading(lock);
	SEND(ports)
	return failed;
}

struct receiver {
	struct arena *arena;
	struct child *child;
	double deadline;
	int error; /* the first; EPIPE if the child ended early */
};

static void *receive_into(struct receiver *from, void *bytes, size_t size)
{
	if (from->error || !size)
		return NULL;

	ssize_t got = bytes ? child_read(from->child, bytes, size, from->deadline) : -1;
	if (got == (ssize_t)size)
		return bytes;
	from->error = got < 0 ? errno : EPIPE;
	return NULL;
}

static void *receive(struct receiver *from, size_t size)
{
	return from->error || !size ? NULL
				    : receive_into(from, arena_try(from->arena, size, 1), size);
}

static void blame_provider(struct node *node)
{
	FOR_EACH (port, &node->ports)
		STORE(port->open_problem,
		      "libibverbs or a provider crashed: run ibv_devinfo, and reinstall rdma-core");
}

static struct probe failure(struct sysroot *root, enum probe_outcome outcome, const char *problem)
{
	return (struct probe){ outcome, problem, { .facts = read_facts(root) } };
}

struct probing probe_start(const struct sysroot *root, const struct read_request *request)
{
	struct errand errand = { *root, request };
	struct probing probing = { .root = *root };

	if (stuck_count(root->arena, request->config) >= (request->for_job ? 1 : 2))
		probing.error = ETIMEDOUT;
	else if (child_start(root->arena, &probing.child, read_and_send, &errand))
		probing.error = errno;
	return probing;
}

void probe_abandon(struct probing *probing)
{
	if (!probing->error)
		child_abandon(&probing->child);
}

struct probe probe_finish(struct probing *probing, double deadline)
{
	struct sysroot *root = &probing->root;
	struct receiver from = { .arena = root->arena,
				 .child = &probing->child,
				 .deadline = deadline };

	if (probing->error == ETIMEDOUT)
		return failure(root, PROBE_TIMED_OUT,
			       "an earlier read of the hardware is still stuck in the kernel");
	if (probing->error)
		return failure(root, PROBE_FAILED,
			       text_format(root->arena, "cannot start a process: %s",
					   strerror(probing->error)));

	struct header *header = receive(&from, sizeof(*header));
	struct node node = header && !*header->read_error ? header->node : (struct node){ 0 };
#define RECEIVE(array)                                                                             \
	node.array.at = receive(&from, BYTES(node.array));                                         \
	node.array.capacity = 0;
	NODE_ARRAYS(RECEIVE)
	bool has_sysfs = header && !from.error;
	receive_into(&from, node.ports.at, BYTES(node.ports));

	int status = 0;
	if (from.error && from.error != EPIPE)
		child_abandon(from.child);
	else
		status = child_finish(from.child, deadline);
	if (from.error == ETIMEDOUT ||
	    (status > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM))
		return failure(root, PROBE_TIMED_OUT, "the hardware did not answer in time");
	if (from.error && from.error != EPIPE)
		return failure(root, PROBE_FAILED, strerror(from.error));
	if (header && *header->read_error)
		return failure(root, PROBE_FAILED, header->read_error);
	if (from.error && has_sysfs && status > 0 && WIFSIGNALED(status))
		blame_provider(&node);
	else if (from.error)
		return failure(root, PROBE_FAILED, "the process that reads it ended early");
	return (struct probe){ .outcome = PROBE_OK, .node = node };
}

struct probe probe_node(const struct sysroot *root, const struct read_request *request,
			double deadline)
{
	struct probing probing = probe_start(root, request);

	return probe_finish(&probing, deadline);
}
