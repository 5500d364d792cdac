/* SPDX-License-Identifier: MIT */
/*
 * Child processes under a deadline (see clock.h), for work that may hang or crash. Each child leads
 * a process group of its own, and has none of our standard streams. So one that is stuck in the
 * kernel holds no pipe that slurmd waits on.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/text.h"

struct child {
	pid_t pid;
	int fd; /* our end of its output */
};

/*
 * Starts a program of ours, with one socket as its input and output. A signal for a job's tasks may
 * reach it too, so all are blocked but SIGALRM and those of a crash. Returns 0, or -1 with errno.
 */
int child_start_helper(const char *const *argv, struct child *child);
/* Returns the wait status, or -1 with errno: ETIMEDOUT if the child still runs at the deadline. */
int child_wait(const struct child *child, double deadline);
/* Kills its process group, and does not wait. */
void child_kill(const struct child *child);
/* Closes its output and waits for it, as child_wait does. At the deadline it kills the child. */
int child_finish(struct child *child, double deadline);
/* Instead of child_finish, for a child whose output has not ended: kills it at once. */
void child_abandon(struct child *child);

/*
 * Reads the child's output, up to 64 MiB, and finishes it. Returns its exit status, 128 plus the
 * signal that ended it, or -1 with errno: ETIMEDOUT at the deadline.
 */
int child_collect(struct arena *arena, struct child *child, double deadline, const char **output);
/* Runs argv[0], with no shell and no search, and collects its standard output and errors. */
int child_run(struct arena *arena, const char *const *argv, double deadline, const char **output);
/* The same for output of any length, which is not kept: each line is handed over as it comes. */
int child_run_by_line(struct arena *arena, const char *const *argv, double deadline,
		      void (*take)(void *context, const char *line), void *context);
/*
 * Calls work in a fork, and collects what it writes to fd. Its result is the exit status. Only a
 * program with one thread may call this, so it has a file of its own that the plugin does not link.
 */
int child_call(struct arena *arena, int (*work)(int fd, void *context), void *context,
	       double deadline, const char **output);
/* Calls work in a fork that outlives us, and is ended after so many seconds. Returns 0, or -1. */
int child_detach(struct arena *arena, int (*work)(int fd, void *context), void *context,
		 unsigned seconds);
/* Closes every descriptor from this one up. */
void child_close_from(int first);
