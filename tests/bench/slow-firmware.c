// SPDX-License-Identifier: MIT
// A preload for benchmarks: opening a port's file that is a firmware call on a real card takes 1
// ms. The figure is an assumption. With SLOW_FIRMWARE_LOG, each such open adds a byte to that file.
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_firmware_call(int fd)
{
	static const char *const from_memory[] = { "/link_layer", "/gids", "/gid_attrs" };
	char link[32], path[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	const char *port =
		readlink(link, path, sizeof(path) - 1) > 0 ? strstr(path, "/ports/") : NULL;
	const char *file = port ? strchr(port + strlen("/ports/"), '/') : NULL;

	for (size_t i = 0; file && i < sizeof(from_memory) / sizeof(*from_memory); i++)
		if (strncmp(file, from_memory[i], strlen(from_memory[i])) == 0)
			return 0;
	return file != NULL;
}

static int slow_open(int directory, const char *path, int flags, unsigned mode)
{
	int fd = (int)syscall(SYS_openat, directory, path, flags, mode);
	const char *log = getenv("SLOW_FIRMWARE_LOG");

	if (fd < 0 || (flags & (O_DIRECTORY | O_PATH)) || !is_firmware_call(fd))
		return fd;
	usleep(1000);
	if (log) {
		int out = (int)syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CREAT,
				       0600);

		(void)!write(out, ".", 1);
		close(out);
	}
	return fd;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
#define WITH_MODE(name, directory, ...)                                                            \
	int name(__VA_ARGS__, int flags, ...)                                                      \
	{                                                                                          \
		va_list more;                                                                      \
		va_start(more, flags);                                                             \
		unsigned mode = va_arg(more, unsigned);                                            \
		va_end(more);                                                                      \
		return slow_open(directory, path, flags, mode);                                    \
	}
WITH_MODE(open, AT_FDCWD, const char *path)
WITH_MODE(open64, AT_FDCWD, const char *path)
WITH_MODE(openat, at, int at, const char *path)
WITH_MODE(openat64, at, int at, const char *path)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int __open_2(const char *path, int flags)
{
	return slow_open(AT_FDCWD, path, flags, 0);
}
int __open64_2(const char *path, int flags)
{
	return slow_open(AT_FDCWD, path, flags, 0);
}
int __openat_2(int at, const char *path, int flags)
{
	return slow_open(at, path, flags, 0);
}
int __openat64_2(int at, const char *path, int flags)
{
	return slow_open(at, path, flags, 0);
}
