/* SPDX-License-Identifier: MIT */
#include "lib/read/stuck.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/store.h"

#define LOCK_FILE "readers.lock"

static int open_locks(struct arena *arena, const struct config *config, bool create)
{
	struct store store = config_state_store(arena, config);

	return store_open_lock(&store, LOCK_FILE, create);
}

static off_t millisecond(double seconds_from_now)
{
	return (off_t)((clock_now() + seconds_from_now) * 1000);
}

int stuck_announce(struct arena *arena, const struct read_request *request)
{
	int fd = open_locks(arena, request->config, request->keeps_state);
	struct flock lock = { .l_type = F_RDLCK,
			      .l_start = millisecond(config_probe_seconds(request->config)),
			      .l_len = 1 };

	if (fd >= 0)
		fcntl(fd, F_SETLK, &lock);
	return fd;
}

/* The place of some lock from first up to end, or -1. */
static off_t find_lock(int fd, off_t first, off_t end)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = first, .l_len = end - first };

	return end > first && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK
		       ? lock.l_start
		       : -1;
}

int stuck_count(struct arena *arena, const struct config *config)
{
	int fd = open_locks(arena, config, false);

	if (fd < 0)
		return 0;

	off_t now = millisecond(0), one = find_lock(fd, 0, now);
	int count = one < 0							   ? 0
		    : find_lock(fd, 0, one) < 0 && find_lock(fd, one + 1, now) < 0 ? 1
										   : 2;
	close(fd);
	return count;
}

void stuck_forget(struct arena *arena, const struct config *config)
{
	struct store store = config_state_store(arena, config);

	if (stuck_count(arena, config))
		store_remove(&store, LOCK_FILE);
}
