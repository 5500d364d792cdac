/* SPDX-License-Identifier: MIT */
#include "lib/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"

enum {
	CANNOT_RUN = 127 /* as a shell has it */
};

/* A killed child has ended by then, unless it is stuck in the kernel. */
static const double kill_seconds = 0.1;

/* ends[1] becomes the child's output and its "second" stream. Its third stream is /dev/null. */
static int spawn(const char *const *argv, const int ends[2], int second, const sigset_t *blocked,
		 struct child *child)
{
	int third = second == STDIN_FILENO ? STDERR_FILENO : STDIN_FILENO;
	posix_spawn_file_actions_t streams;
	posix_spawnattr_t attributes;
	sigset_t all;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setsigmask(&attributes, blocked);
	posix_spawn_file_actions_init(&streams);

	int error = ENOMEM;
	if (posix_spawn_file_actions_adddup2(&streams, ends[1], STDOUT_FILENO) == 0 &&
	    posix_spawn_file_actions_adddup2(&streams, ends[1], second) == 0 &&
	    posix_spawn_file_actions_addopen(&streams, third, "/dev/null", O_RDWR, 0) == 0)
		error = posix_spawn(&child->pid, argv[0], &streams, &attributes,
				    (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&streams);
	posix_spawnattr_destroy(&attributes);
	close(ends[1]);
	if (error)
		close(ends[0]);
	child->fd = error ? -1 : ends[0];
	errno = error;
	return error ? -1 : 0;
}

int child_start_helper(const char *const *argv, struct child *child)
{
	static const int allowed[] = { SIGALRM, SIGSEGV, SIGBUS, SIGABRT };
	sigset_t blocked;
	int ends[2];

	sigfillset(&blocked);
	for (size_t i = 0; i < LENGTH(allowed); i++)
		sigdelset(&blocked, allowed[i]);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	return spawn(argv, ends, STDIN_FILENO, &blocked, child);
}

int child_wait(const struct child *child, double deadline)
{
	double pause = 20e-6;
	int status;

	for (;;) {
		pid_t ended = waitpid(child->pid, &status, WNOHANG);

		if (ended)
			return ended < 0 ? -1 : status;
		if (clock_now() >= deadline) {
			errno = ETIMEDOUT;
			return -1;
		}
		clock_sleep(pause);
		pause *= pause < 0.01 ? 1.5 : 1;
	}
}

void child_kill(const struct child *child)
{
	kill(-child->pid, SIGKILL);
}

void child_abandon(struct child *child)
{
	close(child->fd);
	child_kill(child);
	child_wait(child, clock_now() + kill_seconds);
}

int child_finish(struct child *child, double deadline)
{
	close(child->fd);

	int status = child_wait(child, deadline);
	if (status < 0 && errno == ETIMEDOUT) {
		child_kill(child);
		child_wait(child, clock_now() + kill_seconds);
		errno = ETIMEDOUT;
	}
	return status;
}

static int conclude(struct child *child, double deadline, int error)
{
	/* Output with a piece missing must not count as the whole answer. */
	if (error) {
		child_abandon(child);
		errno = error;
		return -1;
	}

	int status = child_finish(child, deadline);
	if (status < 0)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int child_collect(struct arena *arena, struct child *child, double deadline, const char **output)
{
	struct text received = { 0 };
	int error = file_read_until(arena, child->fd, NULL, deadline, &received) ? errno : 0;

	*output = text_string(&received);
	return conclude(child, deadline, error);
}

/* Returns NULL, or why it did not start. */
static const char *start(struct arena *arena, const char *const *argv, struct child *child)
{
	sigset_t none;
	int ends[2];

	sigemptyset(&none);
	if (pipe2(ends, O_CLOEXEC) == 0 && spawn(argv, ends, STDERR_FILENO, &none, child) == 0)
		return NULL;
	return text_format(arena, "cannot run %s: %s\n", argv[0], strerror(errno));
}

int child_run(struct arena *arena, const char *const *argv, double deadline, const char **output)
{
	struct child child = { 0 };

	*output = start(arena, argv, &child);
	return *output ? CANNOT_RUN : child_collect(arena, &child, deadline, output);
}

int child_run_by_line(struct arena *arena, const char *const *argv, double deadline,
		      void (*take)(void *context, const char *line), void *context)
{
	struct text rest = { 0 };
	struct child child = { 0 };
	const char *problem = start(arena, argv, &child);

	if (problem) {
		take(context, problem);
		return CANNOT_RUN;
	}
	for (;;) {
		if (file_read_until(arena, child.fd, "\n", deadline, &rest))
			return conclude(&child, deadline, errno);

		char *line = rest.at, *end;
		for (; line && (end = strchr(line, '\n')); line = end + 1) {
			*end = '\0';
			take(context, line);
		}
		if (line == rest.at)
			return conclude(&child, deadline, 0);
		rest.length -= (size_t)(line - rest.at);
		memmove(rest.at, line, rest.length);
		memset(rest.at + rest.length, 0, (size_t)(line - rest.at));
	}
}
