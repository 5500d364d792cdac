/* SPDX-License-Identifier: MIT */
#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

static int read_all(struct arena *arena, int fd, size_t limit, struct contents *contents)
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

int file_read_at(struct arena *arena, int directory, const char *path, size_t limit,
		 struct contents *contents)
{
	/* Opening a FIFO that has no writer would block for ever. */
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0)
		return -1;
	int result = fcntl(fd, F_SETFL, 0) ? -1 : read_all(arena, fd, limit, contents);
	file_close(fd);
	return result;
}

int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents)
{
	return file_read_at(arena, AT_FDCWD, path, limit, contents);
}

int file_replace_at(int directory, const char *path, const char *text)
{
	char draft[PATH_MAX];

	if (snprintf(draft, sizeof(draft), "%s.new%d", path, getpid()) >= (int)sizeof(draft)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	/* A killed process with this same id may have left its draft. */
	unlinkat(directory, draft, 0);
	int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return -1;

	bool failed = file_write_all(fd, text, strlen(text)) || fchmod(fd, 0644);
	if (failed)
		file_close(fd);
	else if (close(fd) == 0 && renameat(directory, draft, directory, path) == 0)
		return 0;

	int cause = errno;
	unlinkat(directory, draft, 0);
	errno = cause;
	return -1;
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
