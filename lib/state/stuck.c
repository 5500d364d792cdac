/* SPDX-License-Identifier: MIT */
#include "lib/state/stuck.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/state/store.h"

#define LOCK_FILE "readers.lock"

static int open_locks(struct arena *arena, const struct config *config, bool create)
{
	struct store store = state_store(arena, config);

	return store_open_lock(&store, LOCK_FILE, create);
}

static off_t start_of(enum stuck_place place)
{
	return (off_t)place << 48;
}

static off_t millisecond(double seconds_from_now)
{
	return (off_t)((clock_now() + seconds_from_now) * 1000);
}

int stuck_open(struct arena *arena, const struct config *config)
{
	return open_locks(arena, config, false);
}

void stuck_announce(int fd, enum stuck_place place, double seconds)
{
	struct flock lock = { .l_type = F_RDLCK,
			      .l_start = start_of(place) + millisecond(seconds),
			      .l_len = 1 };

	if (fd >= 0)
		fcntl(fd, F_SETLK, &lock);
}

/* The offset of some lock from first up to end, or -1. */
static off_t find_lock(int fd, off_t first, off_t end)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = first, .l_len = end - first };

	return end > first && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK
		       ? lock.l_start
		       : -1;
}

int stuck_count(struct arena *arena, const struct config *config, enum stuck_place place,
		bool create)
{
	int fd = open_locks(arena, config, create);

	if (fd < 0)
		return 0;

	off_t first = start_of(place), now = first + millisecond(0),
	      one = find_lock(fd, first, now);
	int count = one >= 0;

	if (count && (find_lock(fd, first, one) >= 0 || find_lock(fd, one + 1, now) >= 0))
		count = 2;
	close(fd);
	return count;
}

void stuck_forget(struct arena *arena, const struct config *config)
{
	struct store store = state_store(arena, config);

	if (stuck_count(arena, config, STUCK_IN_HARDWARE, false))
		store_remove(&store, LOCK_FILE);
}
