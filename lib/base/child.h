/* SPDX-License-Identifier: MIT */
/*
 * Work in a child process under a deadline (see clock.h), for whatever may hang or crash.
 * A child has /dev/null for its standard streams and none of our descriptors: one that is stuck in
 * the kernel holds no lock and no pipe that slurmd waits on.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/arena.h"

struct child {
	pid_t pid;
	int fd;
};

/* The child calls work with the descriptor that child_read reads, and exits with its result. */
int child_start(struct arena *arena, struct child *child, int (*work)(int fd, void *context),
		void *context);
/* The same over a socket. This child outlives its parent, and must end when the socket closes. */
int child_start_two_way(struct arena *arena, struct child *child,
			int (*work)(int fd, void *context), void *context);

/* In a child: ends it with SIGALRM soon after this time, even if no parent waits. 0 cancels that.
 */
void child_set_own_deadline(double seconds);

/* Returns the count read, which is less than size only at the end; or -1, maybe with ETIMEDOUT. */
ssize_t child_read(struct child *child, void *buffer, size_t size, double deadline);

/* Returns the wait status, or -1. At the deadline it kills the child, with ETIMEDOUT. */
int child_finish(struct child *child, double deadline);
/* Instead of child_finish: kills it at once. */
void child_abandon(struct child *child);
/* Kills it, and waits for nothing. */
void child_kill(const struct child *child);

/*
 * Runs work to its end. *output gets what it wrote, up to 64 MiB. Returns its exit status, or -1
 * with errno: ETIMEDOUT at the deadline.
 */
int child_call(struct arena *arena, int (*work)(int fd, void *context), void *context,
	       double deadline, const char **output);
/* The same for the program at argv[0], with no shell and no search, and its stdout and stderr. */
int child_run(struct arena *arena, const char *const *argv, double deadline, const char **output);
