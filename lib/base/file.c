/* SPDX-License-Identifier: MIT */
#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"

enum {
	STREAM_FIRST_ROOM = 16 << 10,
	STREAM_MAX = 64 << 20
};

int file_read_rest(struct arena *arena, int fd, size_t limit, struct contents *contents)
{
	struct stat status;

	if (fstat(fd, &status))
		return -1;

	/* Files in /proc have no size, so it is only a first guess. */
	size_t guess = (size_t)status.st_size < limit ? (size_t)status.st_size : limit;
	size_t room = 0, length = 0;
	char *bytes = NULL;

	for (;;) {
		if (length == room) {
			room = room ? 2 * room : guess + 256;
			char *larger = arena_try(arena, room + 1, 1);
			if (!larger)
				return -1;
			bytes = bytes ? memcpy(larger, bytes, length) : larger;
		}
		ssize_t got = read(fd, bytes + length, room - length);
		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return -1;
		length += got > 0 ? (size_t)got : 0;
		if (length > limit) {
			errno = EFBIG;
			return -1;
		}
	}
	*contents = (struct contents){ bytes, length };
	return 0;
}

int file_open_at(int directory, const char *path)
{
	/* Opening a FIFO that has no writer would block for ever. */
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd >= 0)
		fcntl(fd, F_SETFL, 0);
	return fd;
}

int file_read_at(struct arena *arena, int directory, const char *path, size_t limit,
		 struct contents *contents)
{
	int fd = file_open_at(directory, path);

	if (fd < 0)
		return -1;

	int result = file_read_rest(arena, fd, limit, contents);
	file_close(fd);
	return result;
}

int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents)
{
	return file_read_at(arena, AT_FDCWD, path, limit, contents);
}

static int make_room(struct arena *arena, struct text *text)
{
	size_t room = text->room ? 4 * text->room : STREAM_FIRST_ROOM;

	if (text->length + 1 < text->room)
		return 0;
	errno = EFBIG;

	char *larger = room <= STREAM_MAX ? arena_try(arena, room, 1) : NULL;
	if (!larger)
		return -1;
	text->at = memcpy(larger, text_string(text), text->length);
	text->room = room;
	return 0;
}

int file_read_until(struct arena *arena, int fd, const char *marker, double deadline,
		    struct text *text)
{
	for (size_t searched = 0; !marker || !strstr(text_string(text) + searched, marker);) {
		double left = deadline - clock_now();
		struct timespec wait = clock_span(left > 0 ? left : 0);
		int ready = ppoll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, &wait, NULL);

		if (marker && text->length > strlen(marker))
			searched = text->length - strlen(marker);
		if (ready == 0)
			errno = ETIMEDOUT;

		ssize_t got =
			ready <= 0 || make_room(arena, text)
				? -1
				: read(fd, text->at + text->length, text->room - text->length - 1);
		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return -1;
		text->length += got > 0 ? (size_t)got : 0;
	}
	return 0;
}

static int replace(int directory, const char *path, const char *text, bool syncs)
{
	char draft[PATH_MAX];

	/* A writer that syncs may be killed for its slowness each time, so its drafts share a name.
	 */
	if (snprintf(draft, sizeof(draft), "%s.new%.0d", path, syncs ? 0 : getpid()) >=
	    (int)sizeof(draft)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	/* A killed process may have left its draft. */
	unlinkat(directory, draft, 0);
	int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;

	bool failed =
		file_write_all(fd, text, strlen(text)) || fchmod(fd, 0644) || (syncs && fsync(fd));
	if (failed)
		file_close(fd);
	else if (close(fd) == 0 && renameat(directory, draft, directory, path) == 0)
		return 0;

	int cause = errno;
	unlinkat(directory, draft, 0);
	errno = cause;
	return -1;
}

int file_replace_at(int directory, const char *path, const char *text)
{
	return replace(directory, path, text, false);
}

int file_replace_durably_at(int directory, const char *path, const char *text)
{
	return replace(directory, path, text, true);
}

int file_make_directories(const char *path)
{
	char partial[PATH_MAX];

	if (!*path || STORE(partial, path)) {
		errno = *path ? ENAMETOOLONG : ENOENT;
		return -1;
	}
	for (size_t end = 1;; end++) {
		if (path[end] && path[end] != '/')
			continue;
		partial[end] = '\0';
		if (mkdir(partial, 0755) && errno != EEXIST)
			return -1;
		if (!path[end])
			return 0;
		partial[end] = '/';
	}
}

bool file_error_is_shortage(int error)
{
	return error == ENOMEM || error == EMFILE || error == ENFILE;
}

int file_write_all(int fd, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)bytes + done, length - done);

		if (written < 0 && errno != EINTR)
			return -1;
		done += written > 0 ? (size_t)written : 0;
	}
	return 0;
}

void file_close(int fd)
{
	int cause = errno;

	close(fd);
	errno = cause;
}
