/* SPDX-License-Identifier: MIT */
#include "lib/read/probe.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/read/facts.h"
#include "lib/read/locate.h"
#include "lib/state/stuck.h"

/* A probe that does not take it all ends early or times out, so a failure needs no report here. */
static void send_request(const struct child *child, const char *text)
{
	setsockopt(child->fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_sec = 1 },
		   sizeof(struct timeval));
	send(child->fd, text, strlen(text), MSG_NOSIGNAL);
}

struct probe_process probe_start(const struct sysroot *root, const struct probe_request *request)
{
	struct arena *arena = root->arena;
	const char *argv[] = { locate_program(arena, PROBE_PROGRAM),
			       probe_task_names[request->task], NULL };
	const char *text = probe_request_format(arena, request, root->directory);
	struct probe_process process = { .root = *root, .task = request->task };

	if (request->task != TASK_WATCH &&
	    stuck_count(arena, request->config, STUCK_IN_HARDWARE, request->keeps_state) >=
		    (request->for_job ? 1 : 2)) {
		process.start = PROBE_TIMED_OUT;
		process.problem = "an earlier read of the hardware is still stuck in the kernel";
	} else if (child_start_helper(argv, &process.child)) {
		process.start = PROBE_FAILED;
		process.problem =
			text_format(arena, "cannot start %s: %s%s", argv[0], strerror(errno),
				    errno == ENOENT ? " (install slurm-ib again)" : "");
	} else {
		send_request(&process.child, text);
	}
	return process;
}

void probe_abandon(struct probe_process *process)
{
	if (process->start == PROBE_OK)
		child_finish(&process->child, 0);
}

int probe_await(struct probe_process *process, enum probe_part part, double deadline)
{
	char marker[32];

	snprintf(marker, sizeof(marker), "\ndone part=%s\n", probe_part_names[part]);
	if (file_read_until(process->root.arena, process->child.fd, marker, deadline,
			    &process->output) == 0)
		return 0;
	/* It has ended with some of the request unread. */
	return errno == ECONNRESET ? 0 : errno;
}

static struct probe failure(struct probe_process *process, enum probe_outcome outcome,
			    const char *problem)
{
	return (struct probe){ .outcome = outcome,
			       .problem = problem,
			       .node.facts = read_facts(&process->root) };
}

/* How the process ended. */
struct ending {
	int error;  /* of reading its output */
	int signal; /* 0 if none is known to have ended it */
};

static struct ending await_end(struct probe_process *process, double deadline)
{
	bool describes_node = process->task == TASK_NODE;
	int error = probe_await(process, describes_node ? PART_VERBS : PART_VALUES, deadline);

	if (describes_node && !error)
		error = probe_await(process, PART_EVENTS,
				    MIN(deadline, clock_now() + EVENTS_SECONDS));
	if (describes_node && !error)
		error = probe_await(process, PART_FABRIC,
				    MIN(deadline, clock_now() + FABRIC_SECONDS));
	if (describes_node && !error)
		error = probe_await(process, PART_DEVLINK,
				    MIN(deadline, clock_now() + DEVLINK_SECONDS));
	if (error) {
		child_abandon(&process->child);
		return (struct ending){ .error = error };
	}

	int status = child_finish(&process->child, deadline);
	return (struct ending){ .signal =
					status > 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0 };
}

static struct probe explain_failure(struct probe_process *process,
				    const struct probe_answer *answer, struct ending ending)
{
	struct arena *arena = process->root.arena;

	if (answer->problem)
		return failure(process, PROBE_FAILED, answer->problem);
	/* It prints its first line before it touches any hardware. */
	if (ending.error == ETIMEDOUT && !process->output.length)
		return failure(process, PROBE_FAILED, "slurm-ib-probe did not start in time");
	if (ending.error == ETIMEDOUT || ending.signal == SIGALRM)
		return failure(process, PROBE_TIMED_OUT, "the hardware did not answer in time");
	if (ending.error)
		return failure(process, PROBE_FAILED,
			       text_format(arena, "cannot read the answer of slurm-ib-probe: %s",
					   strerror(ending.error)));
	return failure(process, PROBE_FAILED,
		       ending.signal ? text_format(arena, "slurm-ib-probe crashed: %s",
						   strsignal(ending.signal))
				     : "slurm-ib-probe ended early");
}

struct probe probe_finish(struct probe_process *process, double deadline)
{
	if (process->start != PROBE_OK)
		return failure(process, process->start, process->problem);

	struct ending ending = await_end(process, deadline);
	struct probe_answer answer =
		probe_answer_read(process->root.arena, text_string(&process->output));
	struct probe probe = { .node = answer.node, .values = answer.values };
	/* What sysfs said is still known, so the ports are there but are not offered. */
	bool provider_crashed = answer.done == PART_SYSFS && !ending.error && ending.signal &&
				ending.signal != SIGALRM;

	if (provider_crashed)
		FOR_EACH (port, &probe.node.ports)
			STORE(port->open_problem, "libibverbs or a provider crashed: run "
						  "ibv_devinfo, and reinstall rdma-core");
	else if (answer.done < (process->task == TASK_NODE ? PART_VERBS : PART_VALUES))
		probe = explain_failure(process, &answer, ending);
	else if (answer.done < PART_FABRIC)
		snprintf(probe.node.facts.omission, sizeof(probe.node.facts.omission),
			 "%s not checked, as %s",
			 answer.done == PART_VERBS ? "the kernel log and the fabric were"
						   : "the fabric was",
			 ending.error == ETIMEDOUT ? "there was no answer in time"
						   : "slurm-ib-probe ended early");
	probe.is_whole = answer.done >= PART_FABRIC;
	/* The last check's fault counts only if the probe has seen it again. */
	if (!probe.is_whole)
		*probe.node.facts.last_fault = '\0';
	probe.new_vpds = answer.new_vpds;
	probe.trials = answer.trials;
	probe.answer = text_string(&process->output);
	return probe;
}

struct probe probe_run(const struct sysroot *root, const struct probe_request *request,
		       double deadline)
{
	struct probe_request timed = *request;

	timed.deadline = deadline;

	struct probe_process process = probe_start(root, &timed);
	return probe_finish(&process, deadline);
}
