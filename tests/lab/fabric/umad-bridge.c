/* SPDX-License-Identifier: MIT */
/*
 * A preload that lets the real libibumad see the cards of a node's sysroot, and leads each
 * /dev/infiniband/umadN to the card "HOST DEVICE" in ibsim. It is a stub for the kernel.
 * Each datagram is a line in /run/lab/log/datagrams-HOST, with the uid that is to parse its reply.
 *
 * A file SYSROOT/faults/NAME adds what ibsim lacks:
 *   no-qp0    no agent for subnet management can be registered
 *   m-key     subnet management packets get no answer
 *   refuse    they get an error status
 *   no-sminfo SMInfo gets no answer
 *   trained   each link says that it runs at 1X
 */
#include <arpa/inet.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <rdma/ib_user_mad.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ibsim.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define SYSROOT "/run/sysroot"
#define SERVER "10.1.0.1"
#define DEVICES "/dev/infiniband/"

enum {
	PATIENCE_SECONDS = 5,
	/* In a datagram. */
	CLASS = 1,
	METHOD = 3,
	STATUS = 5,
	ATTRIBUTE = 17,
	ACTIVE_WIDTH = 64 + 31,
	PORT_INFO = 0x15,
	SM_INFO = 0x20
};

/* An open port. They are opened and closed in one thread. */
static struct channel {
	bool is_open;
	int fd, log;
	uint32_t slot, timeout_ms;
	char device[16];
} channels[16];

/* NULL if the descriptor is no port. */
static struct channel *channel_of(int fd)
{
	for (size_t i = 0; i < sizeof(channels) / sizeof(*channels); i++)
		if (channels[i].is_open && channels[i].fd == fd)
			return &channels[i];
	return NULL;
}

static int fail(int error)
{
	errno = error;
	return -1;
}

static const char *moved(const char *path, char buffer[PATH_MAX])
{
	if (strncmp(path, "/sys/class/infiniband", strlen("/sys/class/infiniband")) != 0)
		return path;
	snprintf(buffer, PATH_MAX, SYSROOT "%s", path);
	return buffer;
}

static bool has_fault(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), SYSROOT "/faults/%s", name);
	return access(path, F_OK) == 0;
}

static bool aim(int fd, uint32_t port)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };

	return inet_aton(SERVER, &to.sin_addr) &&
	       connect(fd, (struct sockaddr *)&to, sizeof(to)) == 0;
}

static bool command(struct control *control)
{
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct timeval limit = { .tv_sec = PATIENCE_SECONDS };

	control->magic = CONTROL_MAGIC;
	control->size = CONTROL_SIZE;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));

	bool done = aim(fd, SERVER_PORT) && send(fd, control, sizeof(*control), 0) > 0 &&
		    recv(fd, control, sizeof(*control), 0) > 0;
	REAL(close)(fd);
	return done && control->verb;
}

static int open_log(void)
{
	char host[8] = "", path[PATH_MAX];

	gethostname(host, sizeof(host) - 1);
	snprintf(path, sizeof(path), "/run/lab/log/datagrams-%s", host);
	return REAL(open)(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
}

/* umadN belongs to mlx5_N. */
static int attach(const char *number)
{
	struct channel *channel = &channels[strtoul(number, NULL, 10) % 16];
	struct sockaddr_in own = { .sin_family = AF_INET };
	socklen_t size = sizeof(own);
	struct control control = { .verb = ATTACH };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	char host[8] = "";

	gethostname(host, sizeof(host) - 1);
	snprintf(channel->device, sizeof(channel->device), "mlx5_%.8s", number);
	snprintf(control.node, sizeof(control.node), "%s %s", host, channel->device);
	if (fd >= 0 && bind(fd, (struct sockaddr *)&own, size) == 0 &&
	    getsockname(fd, (struct sockaddr *)&own, &size) == 0) {
		control.id = ntohs(own.sin_port);
		if (command(&control) && aim(fd, SERVER_PORT + 1 + control.id)) {
			channel->slot = control.id;
			channel->log = open_log();
			channel->is_open = true;
			return channel->fd = fd;
		}
	}
	REAL(close)(fd);
	return fail(EIO);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int open(const char *path, int flags, ...)
{
	char buffer[PATH_MAX];
	va_list rest;

	va_start(rest, flags);
	mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
	va_end(rest);
	if (strncmp(path, DEVICES "umad", strlen(DEVICES "umad")) == 0)
		return attach(path + strlen(DEVICES "umad"));
	if (strncmp(path, DEVICES "issm", strlen(DEVICES "issm")) == 0)
		dprintf(open_log(), "issm\n");
	return REAL(open)(moved(path, buffer), flags, mode);
}

DIR *opendir(const char *path)
{
	char buffer[PATH_MAX];

	return REAL(opendir)(moved(path, buffer));
}

int scandir(const char *path, struct dirent ***list, int (*keep)(const struct dirent *),
	    int (*order)(const struct dirent **, const struct dirent **))
{
	char buffer[PATH_MAX];

	return REAL(scandir)(moved(path, buffer), list, keep, order);
}

int close(int fd)
{
	struct channel *channel = channel_of(fd);

	if (channel) {
		channel->is_open = false;
		REAL(close)(channel->log);
		command(&(struct control){ .verb = DETACH, .slot = channel->slot });
	}
	return REAL(close)(fd);
}

int ioctl(int fd, unsigned long what, ...)
{
	va_list rest;

	va_start(rest, what);
	struct ib_user_mad_reg_req *agent = va_arg(rest, void *);
	va_end(rest);
	if (!channel_of(fd))
		return REAL(ioctl)(fd, what, agent);
	if (what != IB_USER_MAD_REGISTER_AGENT)
		return 0;
	agent->id = agent->mgmt_class;
	return !agent->qpn && has_fault("no-qp0") ? fail(EPROTONOSUPPORT) : 0;
}

ssize_t write(int fd, const void *data, size_t size)
{
	struct ib_user_mad_hdr head;
	struct datagram datagram = { .size = htobe64(sizeof(datagram.mad)) };
	struct channel *channel = channel_of(fd);

	if (!channel_of(fd))
		return REAL(write)(fd, data, size);
	if (size != sizeof(head) + sizeof(datagram.mad))
		return fail(EINVAL);
	memcpy(&head, data, sizeof(head));
	memcpy(datagram.mad, (const char *)data + sizeof(head), sizeof(datagram.mad));
	datagram.to_lid = head.lid;
	datagram.from_lid = head.lid == 0xffff ? 0xffff : 0;
	datagram.to_qp = datagram.from_qp = head.qpn;
	channel->timeout_ms = head.timeout_ms;
	dprintf(channel->log, "%s class=%02x method=%02x attribute=%02x retries=%u uid=%u\n",
		channel->device, datagram.mad[CLASS], datagram.mad[METHOD], datagram.mad[ATTRIBUTE],
		head.retries, geteuid());
	if (send(fd, &datagram, sizeof(datagram), 0) < 0)
		return -1;
	/*
	 * ibsim itself answers these, or reports their loss. On a busy host it is slower than a
	 * switch.
	 */
	if (head.lid == 0xffff)
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, PATIENCE_SECONDS * 1000);
	return (ssize_t)size;
}

static void add_faults(struct datagram *datagram)
{
	uint8_t *mad = datagram->mad;

	if ((mad[CLASS] & 0x7f) != 1)
		return;
	if (has_fault("m-key") || (mad[ATTRIBUTE] == SM_INFO && has_fault("no-sminfo")))
		datagram->status = htonl(ETIMEDOUT);
	if (has_fault("refuse"))
		mad[STATUS] = 0x0c;
	if (mad[ATTRIBUTE] == PORT_INFO && has_fault("trained"))
		mad[ACTIVE_WIDTH] = 1;
}

ssize_t read(int fd, void *data, size_t size)
{
	struct ib_user_mad_hdr head = { 0 };
	struct datagram datagram;

	if (!channel_of(fd))
		return REAL(read)(fd, data, size);
	if (size < sizeof(head) + sizeof(datagram.mad))
		return fail(EINVAL);
	if (recv(fd, &datagram, sizeof(datagram), 0) < 0)
		return -1;
	add_faults(&datagram);
	/* ibsim reports a loss at once, and the kernel only after the timeout. */
	if (datagram.status)
		usleep(channel_of(fd)->timeout_ms * 1000);
	head.id = datagram.mad[CLASS];
	head.status = ntohl(datagram.status);
	head.length = sizeof(head) + sizeof(datagram.mad);
	memcpy(data, &head, sizeof(head));
	memcpy((char *)data + sizeof(head), datagram.mad, sizeof(datagram.mad));
	return head.length;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
