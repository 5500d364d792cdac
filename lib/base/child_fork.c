/* SPDX-License-Identifier: MIT */
/* The part of child.h that the plugin must not link: slurmstepd has threads. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/file.h"

enum {
	OUTPUT_FD = 3
};

struct call {
	int (*work)(int fd, void *context);
	void *context;
	int fd;
	unsigned seconds; /* for one that outlives its parent */
};

void child_close_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	for (int fd = first; fd < 1024; fd++)
		close(fd);
}

/* A fork shares its parent's locks, and one that is stuck would hold them for ever. */
static int run_in_fork(struct arena *arena, void *context)
{
	const struct call *call = context;

	(void)arena;
	signal(SIGALRM, SIG_DFL);
	if (call->seconds)
		alarm(call->seconds);
	else
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (dup2(call->fd, OUTPUT_FD) < 0)
		return 1;
	child_close_from(OUTPUT_FD + 1);
	for (int stream = 0; stream < OUTPUT_FD; stream++) {
		close(stream);
		if (open("/dev/null", O_RDWR) != stream)
			return 1;
	}
	return call->work(OUTPUT_FD, call->context);
}

int child_call(struct arena *arena, int (*work)(int fd, void *context), void *context,
	       double deadline, const char **output)
{
	int ends[2];

	*output = "";
	if (pipe2(ends, O_CLOEXEC))
		return -1;

	struct child child = { fork(), ends[0] };
	/* Under a call of its own, a lack of memory ends the fork instead of unwinding it. */
	if (child.pid == 0)
		_exit(arena_run(arena, run_in_fork, &(struct call){ work, context, ends[1], 0 },
				1));
	file_close(ends[1]);
	if (child.pid < 0) {
		file_close(ends[0]);
		return -1;
	}
	setpgid(child.pid, child.pid);
	return child_collect(arena, &child, deadline, output);
}

int child_detach(struct arena *arena, int (*work)(int fd, void *context), void *context,
		 unsigned seconds)
{
	int fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	pid_t pid = fd < 0 ? -1 : fork();

	if (pid == 0)
		_exit(arena_run(arena, run_in_fork, &(struct call){ work, context, fd, seconds },
				1));
	if (fd >= 0)
		file_close(fd);
	/* slurmd kills the process group of a script that has ended. */
	return pid < 0 ? -1 : setpgid(pid, pid);
}
