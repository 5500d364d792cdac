/* SPDX-License-Identifier: MIT */
#include "probe/events/devlink.h"

#include <linux/devlink.h>
#include <linux/genetlink.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct message {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attributes[8192];
};

struct span {
	const char *at;
	size_t length;
};

static struct message request(uint16_t family, uint8_t command)
{
	return (struct message){ .header = { .nlmsg_len = NLMSG_LENGTH(GENL_HDRLEN),
					     .nlmsg_type = family,
					     .nlmsg_flags = NLM_F_REQUEST },
				 .generic = { .cmd = command, .version = 1 } };
}

/* Our names are a few bytes each. */
static void add_name(struct message *message, uint16_t type, const char *name)
{
	struct nlattr attribute = { (uint16_t)(sizeof(attribute) + strlen(name) + 1), type };
	char *end = (char *)message + message->header.nlmsg_len;

	memcpy(mempcpy(end, &attribute, sizeof(attribute)), name, strlen(name) + 1);
	message->header.nlmsg_len += NLMSG_ALIGN(attribute.nla_len);
}

/* The kernel has answered by the time that send returns. An error has no attributes. */
static struct span exchange(int fd, struct message *message)
{
	const size_t headers = offsetof(struct message, attributes);
	uint16_t family = message->header.nlmsg_type;
	ssize_t got = send(fd, message, message->header.nlmsg_len, 0) < 0
			      ? -1
			      : recv(fd, message, sizeof(*message), MSG_DONTWAIT);

	if (got < (ssize_t)headers || message->header.nlmsg_type != family)
		return (struct span){ 0 };
	return (struct span){ message->attributes, (size_t)got - headers };
}

static struct span find(struct span within, uint16_t type)
{
	struct nlattr attribute;

	for (size_t at = 0; at + sizeof(attribute) <= within.length;
	     at += NLMSG_ALIGN(attribute.nla_len)) {
		memcpy(&attribute, within.at + at, sizeof(attribute));
		if (attribute.nla_len < sizeof(attribute) || attribute.nla_len > within.length - at)
			break;
		if ((attribute.nla_type & NLA_TYPE_MASK) == type)
			return (struct span){ within.at + at + sizeof(attribute),
					      attribute.nla_len - sizeof(attribute) };
	}
	return (struct span){ 0 };
}

static bool take(struct span within, uint16_t type, void *value, size_t size)
{
	struct span found = find(within, type);

	return found.length == size && memcpy(value, found.at, size);
}

static bool ask(int fd, const char *bus, const char *device, const char *name,
		struct reporter *reporter)
{
	struct message message = request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	uint16_t family;
	uint8_t state;

	add_name(&message, CTRL_ATTR_FAMILY_NAME, DEVLINK_GENL_NAME);
	if (!take(exchange(fd, &message), CTRL_ATTR_FAMILY_ID, &family, sizeof(family)))
		return false;
	message = request(family, DEVLINK_CMD_HEALTH_REPORTER_GET);
	add_name(&message, DEVLINK_ATTR_BUS_NAME, bus);
	add_name(&message, DEVLINK_ATTR_DEV_NAME, device);
	add_name(&message, DEVLINK_ATTR_HEALTH_REPORTER_NAME, name);

	struct span answer = find(exchange(fd, &message), DEVLINK_ATTR_HEALTH_REPORTER);
	if (!take(answer, DEVLINK_ATTR_HEALTH_REPORTER_STATE, &state, sizeof(state)))
		return false;
	reporter->in_error = state != 0;
	return take(answer, DEVLINK_ATTR_HEALTH_REPORTER_ERR_COUNT, &reporter->errors,
		    sizeof(uint64_t)) &&
	       take(answer, DEVLINK_ATTR_HEALTH_REPORTER_RECOVER_COUNT, &reporter->recoveries,
		    sizeof(uint64_t));
}

int devlink_ask(const char *bus, const char *device, const char *name, struct reporter *reporter)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);

	if (fd < 0)
		return -1;

	bool answered = ask(fd, bus, device, name, reporter);
	close(fd);
	return answered ? 0 : -1;
}
