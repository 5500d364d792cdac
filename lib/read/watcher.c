/* SPDX-License-Identifier: MIT */
#include "lib/read/watcher.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/clock.h"

static const double detach_seconds = 1;
/* The user can stop the watcher. Slurm drains a node whose step outlasts UnkillableStepTimeout. */
static const double end_seconds_most = 30;

int watcher_start(const struct sysroot *root, const struct probe_request *request,
		  struct watcher *watcher)
{
	*watcher = (struct watcher){ .started = clock_now(),
				     .read_seconds = config_probe_seconds(request->config) };
	watcher->process = probe_start(root, request);
	if (watcher->process.start != PROBE_OK)
		return -1;
	/* Its first process forks and ends. If slurmstepd reaped that one, it would sleep 0.1 s. */
	child_wait(&watcher->process.child, clock_now() + detach_seconds);
	return 0;
}

void watcher_await_start(struct watcher *watcher)
{
	probe_await(&watcher->process, PART_BEFORE, watcher->started + watcher->read_seconds);
}

struct observation watcher_finish(struct watcher *watcher)
{
	struct probe_process *process = &watcher->process;

	shutdown(process->child.fd, SHUT_WR);

	int error = probe_await(process, PART_AFTER,
				clock_now() + MIN(watcher->read_seconds, end_seconds_most));
	if (!error)
		error = probe_await(process, PART_TCP, clock_now() + WATCH_TCP_SECONDS);
	/* While its socket is open, its process group cannot have become another's. */
	if (error)
		child_kill(&process->child);
	close(process->child.fd);

	struct probe_answer answer =
		probe_answer_read(process->root.arena, text_string(&process->output));
	answer.seen.is_whole = answer.done >= PART_AFTER;
	if (answer.seen.is_whole)
		return answer.seen;

	/* If its first read hung, its own deadline has ended it long ago. */
	bool hung_at_start = answer.done == PART_START && !answer.problem &&
			     clock_now() >= watcher->started + watcher->read_seconds;
	return (struct observation){ .is_late = error == ETIMEDOUT || hung_at_start };
}
