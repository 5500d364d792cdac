/* SPDX-License-Identifier: MIT */
/*
 * For LD_PRELOAD: makes a chosen call of the C library fail. A process and its children
 * count together.
 *
 *   FAULT_KIND    "memory" counts allocations, and "file" calls on files and descriptors
 *   FAULT_FIRST   the number of the first call to fail, from 1; FAULT_LAST, that of the last
 *   FAULT_ERRNO   what they fail with
 *   FAULT_MOVE    instead of failing, rename these paths, with spaces between them, to PATH.gone
 *   FAULT_COUNT   a file of 8 bytes, which is left with the count of calls
 *   FAULT_CALLER  count only calls from the library of this name
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <limits.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/text.h"

void faults_disarm(void);
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static const char *kind, *to_move, *only_caller;
static long first, last, error;
static atomic_long *calls;

static long setting(const char *name)
{
	const char *value = getenv(name);

	return value ? strtol(value, NULL, 10) : 0;
}

/* A copy, since slurmstepd writes its title over its environment. */
static const char *word(const char *name)
{
	const char *value = getenv(name);

	return value ? strdup(value) : NULL;
}

__attribute__((constructor)) static void arm(void)
{
	static atomic_long own_calls;
	const char *count_file = getenv("FAULT_COUNT");

	calls = &own_calls;
	if (count_file) {
		int fd = open(count_file, O_RDWR);

		calls = mmap(NULL, sizeof(*calls), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
	}
	first = setting("FAULT_FIRST");
	last = getenv("FAULT_LAST") ? setting("FAULT_LAST") : LONG_MAX;
	error = setting("FAULT_ERRNO");
	to_move = word("FAULT_MOVE");
	only_caller = word("FAULT_CALLER");
	/* The stubs for Slurm's commands are shell scripts, and are not under test. */
	if (only_caller || text_after(program_invocation_short_name, "slurm-ib") ||
	    text_is(program_invocation_short_name, "stepd"))
		kind = word("FAULT_KIND");
}

void faults_disarm(void)
{
	kind = NULL;
}

static void move_away(const char *paths)
{
	char from[PATH_MAX], to[PATH_MAX + sizeof(".gone")];

	for (; *paths; paths += *paths == ' ') {
		int length = (int)strcspn(paths, " ");

		snprintf(from, sizeof(from), "%.*s", length, paths);
		snprintf(to, sizeof(to), "%s.gone", from);
		if (rename(from, to))
			abort();
		paths += length;
	}
}

static bool is_counted(void *caller)
{
	struct dl_find_object object;

	return !only_caller || (_dl_find_object(caller, &object) == 0 &&
				text_is(text_basename(object.dlfo_link_map->l_name), only_caller));
}

static bool fails(const char *kind_of_call, void *caller)
{
	if (!text_is(kind, kind_of_call) || !is_counted(caller))
		return false;

	long number = ++*calls;

	if (number < first || number > last)
		return false;
	if (to_move) {
		move_away(to_move);
		return false;
	}
	errno = (int)error;
	return true;
}

#define FAILS(kind_of_call) fails(kind_of_call, __builtin_return_address(0))

void *malloc(size_t size)
{
	return FAILS("memory") ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return FAILS("memory") ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return FAILS("memory") ? NULL : __libc_realloc(ptr, size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define WRAP(kind_of_call, failure, type, name, parameters, ...)                                   \
	type name parameters;                                                                      \
	type name parameters                                                                       \
	{                                                                                          \
		return FAILS(kind_of_call) ? failure : NEXT(name)(__VA_ARGS__);                    \
	}

/* clang-format off */
WRAP("memory", ENOMEM, int, posix_spawn, (pid_t *pid, const char *path,
     const posix_spawn_file_actions_t *files, const posix_spawnattr_t *attributes,
     char *const argv[], char *const variables[]), pid, path, files, attributes, argv, variables)
WRAP("memory", -1, pid_t, fork, (void), )
WRAP("memory", MAP_FAILED, void *, mmap, (void *a, size_t n, int p, int f, int fd, off_t o),
     a, n, p, f, fd, o)
WRAP("file", -1, int, __open_2, (const char *path, int flags), path, flags)
WRAP("file", -1, int, access, (const char *path, int mode), path, mode)
WRAP("file", -1, int, flock, (int fd, int operation), fd, operation)
WRAP("file", -1, int, fstat, (int fd, struct stat *status), fd, status)
WRAP("file", -1, int, getifaddrs, (struct ifaddrs **list), list)
WRAP("file", -1, int, pipe2, (int ends[2], int flags), ends, flags)
WRAP("file", -1, int, socketpair, (int domain, int type, int protocol, int ends[2]),
     domain, type, protocol, ends)
WRAP("file", -1, int, ppoll, (struct pollfd *fds, nfds_t count, const struct timespec *wait,
			      const sigset_t *mask), fds, count, wait, mask)
WRAP("file", -1, int, poll, (struct pollfd *fds, nfds_t count, int wait), fds, count, wait)
WRAP("file", -1, int, renameat, (int a, const char *from, int b, const char *to), a, from, b, to)
WRAP("file", -1, int, stat, (const char *path, struct stat *status), path, status)
WRAP("file", -1, ssize_t, pread, (int fd, void *to, size_t size, off_t at), fd, to, size, at)
WRAP("file", -1, ssize_t, read, (int fd, void *to, size_t size), fd, to, size)
WRAP("file", -1, ssize_t, readlink, (const char *path, char *to, size_t size), path, to, size)
WRAP("file", -1, ssize_t, write, (int fd, const void *from, size_t size), fd, from, size)
WRAP("file", NULL, DIR *, opendir, (const char *path), path)
WRAP("file", NULL, struct dirent *, readdir, (DIR *directory), directory)
/* clang-format on */

#define READ_MODE(flags)                                                                           \
	va_list rest;                                                                              \
	va_start(rest, flags);                                                                     \
	mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;                                  \
	va_end(rest)

int open(const char *path, int flags, ...)
{
	READ_MODE(flags);
	return FAILS("file") ? -1 : NEXT(open)(path, flags, mode);
}

int openat(int directory, const char *path, int flags, ...)
{
	READ_MODE(flags);
	return FAILS("file") ? -1 : NEXT(openat)(directory, path, flags, mode);
}
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
