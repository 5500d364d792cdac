/* SPDX-License-Identifier: MIT */
/*
 * Carries a socket from one hook to a later one. Under contain_spank most hooks run in a clone of
 * slurmstepd, whose descriptors close when the hook returns. So the socket is sent into a socket
 * pair that slurmstepd itself has opened, and waits there.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "spank/plugin.h"

struct envelope {
	struct msghdr message;
	struct iovec data;
	char byte;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr *message_in(struct envelope *envelope)
{
	envelope->data = (struct iovec){ &envelope->byte, 1 };
	envelope->message = (struct msghdr){ .msg_iov = &envelope->data,
					     .msg_iovlen = 1,
					     .msg_control = envelope->control,
					     .msg_controllen = sizeof(envelope->control) };
	return &envelope->message;
}

void parking_open(struct parking *parking)
{
	parking->is_open = socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
				      parking->ends) == 0;
}

void parking_put(const struct parking *parking, int fd)
{
	struct envelope envelope = { 0 };
	struct cmsghdr *rights = CMSG_FIRSTHDR(message_in(&envelope));

	*rights = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(fd)),
				    .cmsg_level = SOL_SOCKET,
				    .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	sendmsg(parking->ends[0], &envelope.message, MSG_NOSIGNAL);
	close(fd);
}

int parking_take(const struct parking *parking)
{
	struct envelope envelope = { 0 };
	int fd = -1;

	if (parking->is_open &&
	    recvmsg(parking->ends[1], message_in(&envelope), MSG_CMSG_CLOEXEC) > 0 &&
	    CMSG_FIRSTHDR(&envelope.message))
		memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&envelope.message)), sizeof(fd));
	return fd;
}

void parking_close(const struct parking *parking)
{
	if (!parking->is_open)
		return;
	close(parking->ends[0]);
	close(parking->ends[1]);
}
