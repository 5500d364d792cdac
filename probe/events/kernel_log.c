/* SPDX-License-Identifier: MIT */
#include "probe/events/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <syslog.h>
#include <unistd.h>

#include "lib/model/card_events.h"

enum {
	RECORD_MAX = 8192,
	RECORDS_MAX = 1 << 20, /* so that a flood cannot keep the reader here */
	RECORDED_MAX = 64 << 20,
	LOWEST_KERNEL_PRIORITY = 7 /* no program can write with the kernel's facility, 0 */
};

/* The first row that matches counts. A line that matches none is benign, or unknown. */
static const struct phrase {
	const char *words, *also;
	enum card_event_kind kind;
} phrases[] = {
	/* mlx5 */
	{ "health recovery failed", "", CARD_FAULT },
	{ "health recovery flow aborted", "", CARD_FAULT },
	{ "Driver is in error state", "", CARD_FAULT },
	{ "PCI slot is unavailable", "", CARD_FAULT },
	{ "mlx5_init_one failed", "", CARD_FAULT },
	{ "mlx5_load_one failed", "", CARD_FAULT },
	{ "Cold reset is required", "", CARD_FAULT },
	{ "unrecoverable hardware error", "", CARD_FAULT },
	{ "Firmware over", "aborting", CARD_FAULT },
	{ "Firmware is not responsive", "", CARD_FAULT },
	{ "PCI link not ready", "", CARD_FAULT },
	{ "Fatal error", "detected", CARD_FAULT },
	{ "device's health compromised", "", CARD_FAULT },
	{ "Will cause a leak of a command resource", "", CARD_COMMAND_TIMEOUT },
	{ "Health issue observed", "severity(0)", CARD_FAULT },
	{ "Health issue observed", "severity(1)", CARD_FAULT },
	{ "Health issue observed", "severity(2)", CARD_FAULT },
	{ "Health issue observed", "severity(3)", CARD_DEGRADED },
	{ "Health issue observed", "severity(4)", CARD_DEGRADED },
	{ "synd 0x", "", CARD_DEGRADED }, /* the whole health report of Linux 5.15 */
	{ "TX timeout", "", CARD_DEGRADED },
	{ "firmware version:", "", CARD_STARTED },
	{ "health recovery succeeded", "", CARD_RECOVERED },
	{ "health revovery succeded", "", CARD_RECOVERED }, /* so older kernels spell it */
	{ "recovered after timeout", "", CARD_COMMAND_RECOVERED },
	{ "Port module event[error]", "", CARD_DEGRADED },
	{ "High temperature on sensors", "", CARD_DEGRADED },
	/* mlx4 */
	{ "Internal error detected", "", CARD_FAULT },
	{ "device is going to be reset", "", CARD_FAULT },
	{ "go bit not cleared", "", CARD_FAULT },
	{ "Fail to reset HCA", "", CARD_FAULT },
	{ "device was reset successfully", "", CARD_RECOVERED },
	{ "Bad cable detected", "", CARD_DEGRADED },
	{ "Unsupported cable detected", "", CARD_DEGRADED },
};

/* From the driver's own prefix or the record's DEVICE line, never from words further in. */
static const char *address_in(const char *message)
{
	static const char device_line[] = "\n DEVICE=+pci:";
	const char *named = strstr(message, device_line);

	if (text_after(message, "mlx5_core ") || text_after(message, "mlx4_core "))
		return strchr(message, ' ') + 1;
	return named ? named + strlen(device_line) : NULL;
}

/* "PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;MESSAGE", and lines of " KEY=VALUE". */
void kernel_log_add_event(struct arena *arena, const char *record, struct card_events *events)
{
	uint64_t priority, sequence, microseconds;
	const char *at = record, *address;

	if (number_scan(&at, 10, &priority) || priority > LOWEST_KERNEL_PRIORITY || *at++ != ',' ||
	    number_scan(&at, 10, &sequence) || sequence > (uint64_t)1e15 || *at++ != ',' ||
	    number_scan(&at, 10, &microseconds) || microseconds > (uint64_t)1e15 ||
	    !(at = strchr(at, ';')) || !(address = address_in(++at)))
		return;

	size_t length = strspn(address, "0123456789abcdef:.");
	length -= length && address[length - 1] == ':';
	for (const struct phrase *phrase = phrases; phrase < phrases + LENGTH(phrases); phrase++) {
		if (!strstr(at, phrase->words) || !strstr(at, phrase->also))
			continue;
		/* A health report is logged at its own severity, which may be merely "info". */
		if (phrase->kind == CARD_DEGRADED && priority > LOG_WARNING)
			return;

		struct card_event event = { .kind = phrase->kind,
					    .sequence = (int64_t)sequence,
					    .uptime = (double)microseconds / 1e6 };
		STORE(event.words, text_format(arena, "%s%s%s", phrase->words,
					       *phrase->also ? " " : "", phrase->also));
		if (length && STORE(event.address, text_slice(arena, address, length)) == 0)
			card_events_add(arena, events, &event);
		return;
	}
}

static int read_live(struct arena *arena, int fd, struct card_events *events)
{
	char record[RECORD_MAX + 1];

	for (int count = 0; count < RECORDS_MAX; count++) {
		ssize_t length = read(fd, record, RECORD_MAX);

		/* EPIPE: the ring has overwritten the next record. */
		if (length < 0 && (errno == EPIPE || errno == EINTR))
			continue;
		if (length <= 0)
			return length == 0 || errno == EAGAIN ? 0 : -1;
		record[length] = '\0';
		kernel_log_add_event(arena, record, events);
	}
	return 0;
}

static int read_recorded(struct arena *arena, int fd, struct card_events *events)
{
	struct contents file;

	if (file_read_rest(arena, fd, RECORDED_MAX, &file))
		return -1;
	for (char *record = file.bytes, *end; *record; record = end) {
		end = strchrnul(record, '\n');
		while (*end && end[1] == ' ')
			end = strchrnul(end + 1, '\n');
		if (*end)
			*end++ = '\0';
		kernel_log_add_event(arena, record, events);
	}
	return 0;
}

int kernel_log_open(const struct sysroot *root)
{
	if (sysroot_is_live(root))
		return open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return file_open_at(AT_FDCWD, sysroot_path(root, "dev/kmsg"));
}

int kernel_log_read(const struct sysroot *root, int fd, struct card_events *events)
{
	return sysroot_is_live(root) ? read_live(root->arena, fd, events)
				     : read_recorded(root->arena, fd, events);
}
