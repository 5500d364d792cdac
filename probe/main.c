/* SPDX-License-Identifier: MIT */
/* slurm-ib-probe: the one program of ours that touches a device or a job's sockets. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/model/config_keys.h"
#include "lib/model/config_records.h"
#include "probe/answer.h"
#include "probe/process.h"
#include "probe/tasks.h"

enum {
	STATUS_USAGE = 3,
	REQUEST_SECONDS = 10
};

static const char usage[] =
	"slurm-ib-probe " PACKAGE_VERSION " is run by the other programs of slurm-ib.\n"
	"To see what it reads, run: slurm-ib ports --json\n";

static int (*const tasks[])(struct sysroot *root, const struct probe_request *request) = {
	[TASK_NODE] = describe_node,	   [TASK_WATCH] = watch_step,
	[TASK_FILES] = list_files,	   [TASK_PKEYS] = list_pkeys,
	[TASK_REGISTER] = try_registering, [TASK_SELFTEST] = test_own_ports,
};

/* The caller may be of another release, so a kind, key or setting that is unknown is skipped. */
static int read_request(struct arena *arena, struct probe_request *request, struct config *config,
			struct node *node)
{
	struct text text = { 0 };

	if (file_read_until(arena, STDIN_FILENO, PROBE_REQUEST_END, clock_now() + REQUEST_SECONDS,
			    &text) ||
	    !strstr(text_string(&text), PROBE_REQUEST_END))
		return -1;

	struct strings lines = text_split(arena, text.at, '\n');
	FOR_EACH (line, &lines) {
		if (record_is(*line, "setting"))
			config_read_record(arena, *line, config);
		if ((record_is(*line, "request") &&
		     record_read(arena, *line, probe_request_fields, request)) ||
		    (record_is(*line, "port") && node_read_port(arena, *line, node)) ||
		    (record_is(*line, "interface") && node_read_interface(arena, *line, node)))
			return -1;
	}
	config->node_name = request->node_name;
	return 0;
}

static int run(struct arena *arena, void *task)
{
	struct config config = config_defaults();
	struct node node = { 0 };
	struct probe_request request = {
		.task = *(enum probe_task *)task,
		.config = &config,
		.node_name = "",
		.device = "",
		.node = &node,
		.watch = { .ports = "", .tasks = "", .uid = NOBODY, .gid = NOBODY },
	};

	if (read_request(arena, &request, &config, &node))
		return answer_failure(arena, "slurm-ib-probe got no valid request");
	if (request.for_job)
		cgroup_leave_job(arena);

	struct sysroot root = sysroot_at(arena, request.sysroot);
	return tasks[request.task](&root, &request);
}

/* A library may print, so the answer gets a descriptor that only we know. */
static int take_standard_output(void)
{
	int answer = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);

	return answer < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? -1 : answer;
}

int main(int argc, char **argv)
{
	static struct arena arena;
	enum probe_task task = 0;

	while (probe_task_names[task] && !(argc == 2 && text_is(argv[1], probe_task_names[task])))
		task++;
	if (!probe_task_names[task]) {
		fputs(usage, stderr);
		return STATUS_USAGE;
	}
	/* Not all of slurmstepd's descriptors close on exec. */
	child_close_from(STDERR_FILENO + 1);
	/* proctrack/linuxproc kills slurmstepd's descendants, so the watcher detaches. */
	if (task == TASK_WATCH && fork())
		_exit(0);
	if (task != TASK_WATCH)
		prctl(PR_SET_PDEATHSIG, SIGKILL);

	int answer = take_standard_output();
	if (answer < 0)
		return 1;
	answer_start(answer);
	/* The exit handlers of libibverbs and its providers have nothing to do for us. */
	_exit(arena_run(&arena, run, &task, 1));
}
