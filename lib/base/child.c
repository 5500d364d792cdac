/* SPDX-License-Identifier: MIT */
#include "lib/base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"

enum {
	CHILD_FD = 3,
	FIRST_OUTPUT = 16 << 10,
	OUTPUT_MAX = 64 << 20,
	CANNOT_RUN = 127
};

/* Enough for a killed child to be reaped, unless it is stuck in the kernel. */
static const double reap_seconds = 0.1;

static void close_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	for (int fd = first; fd < 1024; fd++)
		close(fd);
}

/* The others stay blocked: a signal that is meant for a job's tasks may reach the child too. */
static void allow_own_signals(void)
{
	static const int own[] = { SIGALRM, SIGSEGV, SIGBUS, SIGABRT };
	sigset_t allowed;

	sigemptyset(&allowed);
	for (size_t i = 0; i < LENGTH(own); i++) {
		signal(own[i], SIG_DFL);
		sigaddset(&allowed, own[i]);
	}
	sigprocmask(SIG_UNBLOCK, &allowed, NULL);
}

static int isolate(int fd, bool ends_with_parent)
{
	allow_own_signals();
	setpgid(0, 0);
	if (ends_with_parent)
		prctl(PR_SET_PDEATHSIG, SIGKILL);

	if (dup2(fd, CHILD_FD) < 0)
		return -1;
	close_from(CHILD_FD + 1);
	for (int stream = 0; stream < CHILD_FD; stream++) {
		close(stream);
		if (open("/dev/null", O_RDWR) != stream)
			return -1;
	}
	return 0;
}

struct errand {
	int (*work)(int fd, void *context);
	void *context;
	bool ends_with_parent;
};

/* A lack of memory must end the child, not unwind it into its parent's work. */
static int run_errand(struct arena *arena, void *context)
{
	const struct errand *errand = context;

	(void)arena;
	return errand->work(CHILD_FD, errand->context);
}

static int start(struct arena *arena, struct child *child, const int *ends, struct errand errand)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t pid = fork();
	if (pid == 0)
		_exit(isolate(ends[1], errand.ends_with_parent)
			      ? CANNOT_RUN
			      : arena_run(arena, run_errand, &errand, 1));
	sigprocmask(SIG_SETMASK, &before, NULL);
	file_close(ends[1]);
	if (pid < 0) {
		file_close(ends[0]);
		return -1;
	}
	*child = (struct child){ pid, ends[0] };
	return 0;
}

int child_start(struct arena *arena, struct child *child, int (*work)(int fd, void *context),
		void *context)
{
	int ends[2];

	return pipe2(ends, O_CLOEXEC)
		       ? -1
		       : start(arena, child, ends, (struct errand){ work, context, true });
}

int child_start_two_way(struct arena *arena, struct child *child,
			int (*work)(int fd, void *context), void *context)
{
	int ends[2];

	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
		       ? -1
		       : start(arena, child, ends, (struct errand){ work, context, false });
}

void child_set_own_deadline(double seconds)
{
	/* A little later than the parent's, which can then tell a late answer from a crash. */
	alarm(seconds > 0 ? (unsigned)seconds + 2 : 0);
}

ssize_t child_read(struct child *child, void *buffer, size_t size, double deadline)
{
	size_t done = 0;

	while (done < size) {
		double left = deadline - clock_now();
		struct pollfd pipe = { .fd = child->fd, .events = POLLIN };
		int ready = poll(&pipe, 1, left > 0 ? (int)(left * 1000) + 1 : 0);

		if (ready == 0) {
			errno = ETIMEDOUT;
			return -1;
		}
		ssize_t got = ready < 0 ? -1 : read(child->fd, (char *)buffer + done, size - done);
		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return -1;
		done += got > 0 ? (size_t)got : 0;
	}
	return (ssize_t)done;
}

static int reap(pid_t pid, double deadline)
{
	double nap = 20e-6;
	int status;

	for (;;) {
		pid_t reaped = waitpid(pid, &status, WNOHANG);

		if (reaped)
			return reaped < 0 ? -1 : status;
		if (clock_now() >= deadline) {
			errno = ETIMEDOUT;
			return -1;
		}
		clock_sleep(nap);
		nap *= nap < 0.01 ? 1.5 : 1;
	}
}

void child_kill(const struct child *child)
{
	/* Its whole group, in case it is a wrapper script. */
	if (kill(-child->pid, SIGKILL))
		kill(child->pid, SIGKILL);
}

static void end(const struct child *child)
{
	child_kill(child);
	reap(child->pid, clock_now() + reap_seconds);
}

int child_finish(struct child *child, double deadline)
{
	close(child->fd);
	int status = reap(child->pid, deadline);
	if (status < 0 && errno == ETIMEDOUT) {
		end(child);
		errno = ETIMEDOUT;
	}
	return status;
}

void child_abandon(struct child *child)
{
	close(child->fd);
	end(child);
}

static int execute(int fd, void *context)
{
	char *const *argv = context;
	sigset_t none;

	signal(SIGTERM, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (dup2(fd, STDOUT_FILENO) >= 0 && dup2(fd, STDERR_FILENO) >= 0 && close(fd) == 0)
		execv(argv[0], argv);
	dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
	return CANNOT_RUN;
}

/* Returns 0, or -1 with errno. Output with a piece missing must not pass for the whole answer. */
static int read_to_end(struct arena *arena, struct child *child, double deadline,
		       const char **output)
{
	size_t length = 0;

	for (size_t room = FIRST_OUTPUT; room <= OUTPUT_MAX; room *= 4) {
		char *kept = arena_try(arena, room + 1, 1);

		if (!kept)
			return -1;
		*output = memcpy(kept, *output, length);

		ssize_t got = child_read(child, kept + length, room - length, deadline);
		if (got < 0)
			return -1;
		length += (size_t)got;
		if (length < room)
			return 0;
	}
	errno = EFBIG;
	return -1;
}

int child_call(struct arena *arena, int (*work)(int fd, void *context), void *context,
	       double deadline, const char **output)
{
	struct child child;

	*output = "";
	if (child_start(arena, &child, work, context))
		return -1;
	if (read_to_end(arena, &child, deadline, output)) {
		int cause = errno;

		child_abandon(&child);
		errno = cause;
		return -1;
	}

	int status = child_finish(&child, deadline);
	if (status < 0)
		return -1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int child_run(struct arena *arena, const char *const *argv, double deadline, const char **output)
{
	return child_call(arena, execute, (void *)argv, deadline, output);
}
