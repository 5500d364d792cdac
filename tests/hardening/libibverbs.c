/* SPDX-License-Identifier: MIT */
/*
 * A stub for libibverbs and a provider that misbehaves. It knows mlx5_0 to mlx5_11.
 * /run/provider is a link whose text is "CALL:HOW": CALL is list, skip (list, but
 * for mlx5_0), open, query or close. HOW is crash, abort, exit, hang, slow, watch, or an errno to
 * fail with. Without the link, every port works.
 */
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/text.h"

#undef ibv_query_port

/* Notes in /run/probes whether another process is probing too, and gives one time to come. */
static void watch(void)
{
	int fd = open("/run/probes", O_WRONLY | O_CREAT | O_APPEND, 0644);

	dprintf(fd, flock(fd, LOCK_EX | LOCK_NB) ? "overlap\n" : "alone\n");
	usleep(50 * 1000);
	close(fd);
}

/* Returns the errno to fail with, or 0. */
static int misbehave(const char *call)
{
	char order[64] = "";
	const char *how = readlink("/run/provider", order, sizeof(order) - 1) > 0
				  ? text_after(order, call)
				  : NULL;

	if (text_is(how, "crash"))
		raise(SIGSEGV);
	if (text_is(how, "abort"))
		abort();
	if (text_is(how, "exit"))
		_exit(1);
	if (text_is(how, "watch"))
		watch();
	if (text_is(how, "slow"))
		usleep(10 * 1000);
	while (text_is(how, "hang"))
		pause();
	return errno = how ? (int)strtol(how, NULL, 10) : 0;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	static struct ibv_device devices[12], *list[LENGTH(devices) + 1];

	for (size_t i = 0; i < LENGTH(devices); i++) {
		list[i] = &devices[i];
		snprintf(devices[i].name, sizeof(devices[i].name), "mlx5_%zu", i);
	}
	if (num_devices)
		*num_devices = LENGTH(devices);
	/* When an allocation fails, the real one leaves the device out and reports nothing. */
	if (unlink("/run/forget-once") == 0 || misbehave("skip:"))
		return list + 1;
	return misbehave("list:") ? NULL : list;
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	static _Thread_local struct ibv_context context;

	context.device = device;
	return misbehave("open:") ? NULL : &context;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	(void)context, (void)port_num;
	((struct ibv_port_attr *)port_attr)->state = IBV_PORT_ACTIVE;
	return misbehave("query:");
}

int ibv_close_device(struct ibv_context *context)
{
	(void)context;
	return misbehave("close:");
}

/* No memory can be registered here, so a self-test cannot run, and calls none of the rest. */
struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	(void)context;
	errno = ENOMEM;
	return NULL;
}

static void never_called(void)
{
	abort();
}

#define NEVER_CALLED(name)                                                                         \
	void unused_##name(void) __asm__("ibv_" #name) __attribute__((alias("never_called")))
NEVER_CALLED(reg_mr);
NEVER_CALLED(dereg_mr);
NEVER_CALLED(create_cq);
NEVER_CALLED(destroy_cq);
NEVER_CALLED(create_qp);
NEVER_CALLED(modify_qp);
NEVER_CALLED(destroy_qp);
