/* SPDX-License-Identifier: MIT */
/* Runs ping --serve on each node through srun, and leads it through the rounds. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/status/hostlist.h"
#include "cli/sweep/request.h"

enum {
	STARTS_MOST = 4,
	LINES_PASSED_ON = 20, /* a thousand nodes may all complain */
	END_SECONDS = 60      /* for srun to give the nodes back */
};

struct step {
	const struct request *request;
	struct sweep *sweep;
	struct child srun;
	struct text unread;
	size_t awaited; /* the hosts that still owe an answer */
	bool any_said_hello, has_ended, lost_a_node;
	int other_lines;
};

static volatile sig_atomic_t srun_pid;

/* On SIGTERM srun cancels its job, whether that runs or still waits. */
static void on_signal(int number)
{
	signal(number, SIG_DFL);
	if (srun_pid > 0 && kill(srun_pid, SIGTERM) == 0) {
		alarm(END_SECONDS);
		waitpid(srun_pid, NULL, 0);
	}
	raise(number);
}

/*
 * Under --exclusive, srun gives a task only the CPUs that it asks for. It needs some on each
 * socket, and the site may keep a few for the system.
 */
static int cpus_wanted(const struct sweep *sweep)
{
	int fewest = INT_MAX;

	FOR_EACH (host, &sweep->hosts)
		if (host_takes_part(host) && host->cpus < fewest)
			fewest = host->cpus;
	return fewest > 1 ? fewest - fewest / 4 : 1;
}

/* The user's options can replace those before them, but not those on which the rounds depend. */
static struct strings srun_line(const struct request *request, const struct sweep *sweep,
				const struct strings *nodes)
{
	struct arena *arena = request->cli->arena;
	const struct ping_options *options = &request->options;
	const char *config = request->cli->source.path;
	char *self = arena_alloc(arena, PATH_MAX, 1);
	struct strings argv = { 0 };
	const char *const before[] = { text_beside(arena, request->config.scontrol, "srun"),
				       "--job-name=slurm-ib-sweep", "--mpi=pmix", "--cpu-bind=none",
				       request->in_job ? "--overlap" : "--exclusive" };
	const char *const after[] = {
		text_format(arena, "--nodelist=%s", hostlist_fold(arena, nodes)),
		text_format(arena, "--nodes=%zu", nodes->count),
		text_format(arena, "--ntasks=%zu", nodes->count),
		"--ntasks-per-node=1",
		"--input=all",
		"--output=all",
		"--error=all",
		"--no-kill",
		"--kill-on-bad-exit=0",
		"--wait=0",
		readlink("/proc/self/exe", self, PATH_MAX - 1) > 0 ? self : "slurm-ib",
		"ping",
		"--serve",
		text_format(arena, "--timeout=%.9f", options->timeout),
		text_format(arena, "--duration=%.9f", options->duration),
		text_format(arena, "--size=%zu", (size_t)options->size),
		config ? text_format(arena, "--config=%s", config) : NULL,
		NULL
	};

	for (size_t i = 0; i < LENGTH(before); i++)
		PUSH(arena, &argv, before[i]);
	if (!request->in_job)
		PUSH(arena, &argv, text_format(arena, "--cpus-per-task=%d", cpus_wanted(sweep)));
	FOR_EACH (option, &request->srun_options)
		PUSH(arena, &argv, *option);
	for (size_t i = 0; i < LENGTH(after); i++)
		PUSH(arena, &argv, after[i]);
	return argv;
}

/* In a group of its own, srun gets no Ctrl-C: it would only list its tasks. */
static int start_srun(struct step *step, const struct strings *argv)
{
	static const int fatal[] = { SIGINT, SIGTERM, SIGHUP };
	struct timeval limit = { .tv_sec = END_SECONDS };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	step->srun = (struct child){ fork(), ends[0] };
	if (step->srun.pid == 0) {
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(ends[1], fd);
		execv(argv->at[0], (char *const *)argv->at);
		_exit(EXIT_FAILURE);
	}
	srun_pid = step->srun.pid;
	for (size_t i = 0; i < LENGTH(fatal); i++)
		if (signal(fatal[i], on_signal) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
	file_close(ends[1]);
	return step->srun.pid < 0 ? -1 : 0;
}

/* The ranks end with their input. srun would wait for a lost one for ever. */
static void end_srun(struct step *step, bool is_whole)
{
	const char *rest = "";

	shutdown(step->srun.fd, SHUT_WR);
	if (!is_whole ||
	    child_wait(&step->srun, clock_now() + step->request->options.timeout) < 0) {
		kill(step->srun.pid, SIGTERM);
		child_collect(step->sweep->arena, &step->srun, clock_now() + END_SECONDS, &rest);
	} else {
		close(step->srun.fd);
	}
	srun_pid = 0;
}

static void settle(struct step *step, struct host *host)
{
	step->awaited -= host->is_awaited;
	host->is_awaited = false;
}

static void lose(struct step *step, struct host *host)
{
	settle(step, host);
	step->lost_a_node = host->is_lost = true;
	if (host->playing)
		sweep_note(step->sweep, host,
			   &(struct answer_line){ ANSWER_MET, .round = step->sweep->rounds,
						  .outcome = SILENT });
}

/* "srun: error: Task launch for StepId=7.0 failed on node n3: Communication connection failure" */
static void take_other_line(struct step *step, const char *line)
{
	const char *failed =
		text_after(line, "srun: error: Task launch") ? strstr(line, " node ") : NULL;
	const char *name = failed ? failed + strlen(" node ") : "";
	struct host *host =
		sweep_host(step->sweep, text_slice(step->sweep->arena, name, strcspn(name, ":")));

	if (host)
		lose(step, host);
	if (*line && step->other_lines++ < LINES_PASSED_ON)
		cli_note(step->request->cli, "%s", line);
}

/* Takes one line from srun. Returns false if none comes by the deadline. */
static bool listen_until(struct step *step, double deadline)
{
	struct sweep *sweep = step->sweep;
	const char *line = wire_next_line(sweep->arena, step->srun.fd, &step->unread, deadline);
	struct answer_line answer;
	struct host *host;

	if (!line) {
		step->has_ended = errno != ETIMEDOUT;
		return false;
	}
	if (!wire_read_answer(sweep->arena, line, &answer)) {
		take_other_line(step, line);
	} else if ((host = sweep_host(sweep, answer.node)) && host->is_awaited) {
		sweep_note(sweep, host, &answer);
		if (answer.kind == ANSWER_HELLO) {
			step->any_said_hello = host->said_hello = true;
			host->rank = answer.rank;
			host->problem = answer.problem;
		} else if (answer.kind != ANSWER_PORT) {
			settle(step, host);
		}
	}
	return clock_now() < deadline;
}

/* Returns whether every rank is ready. If not, it leaves out the nodes that held up the others. */
static bool await_start(struct step *step)
{
	double seconds = (START_TIMEOUTS + 1) * step->request->options.timeout;

	/* The job may wait in the queue for any time, but not for a node that has dropped out. */
	while (!step->any_said_hello && !step->lost_a_node)
		if (!listen_until(step, clock_now() + seconds) &&
		    (step->has_ended || sweep_skip_unusable(step->request, step->sweep)))
			return false;

	double deadline = clock_now() + seconds;
	while (step->awaited && !step->lost_a_node && listen_until(step, deadline))
		;
	if (step->lost_a_node)
		return false;
	/* If srun has ended, it may have killed tasks that were only late. */
	FOR_EACH (host, &step->sweep->hosts)
		if (host->is_awaited && !host->said_hello && !step->has_ended)
			lose(step, host);
	return !step->awaited && !step->lost_a_node;
}

static void play(struct step *step, const struct meetings *round)
{
	const struct ping_options *options = &step->request->options;
	double deadline = clock_now() + measure_seconds_most(options) + 2 * options->timeout;
	struct sweep *sweep = step->sweep;
	struct text orders = { 0 };

	FOR_EACH (meeting, round) {
		struct order order = { .round = sweep->rounds };

		for (int end = 0; end < 2; end++) {
			const struct link *link = (*meeting)->ends[end];

			order.ranks[end] = link->host->rank;
			order.ports[end] = link->index;
			link->host->is_awaited = true;
			step->awaited++;
		}
		text_add_item(sweep->arena, &orders, "", wire_order(sweep->arena, &order));
	}
	step->has_ended = send(step->srun.fd, orders.at, orders.length, MSG_NOSIGNAL) !=
			  (ssize_t)orders.length;
	while (step->awaited && !step->has_ended && listen_until(step, deadline))
		;
	FOR_EACH (host, &sweep->hosts)
		if (host->is_awaited)
			lose(step, host);
}

static enum status play_rounds(struct step *step)
{
	struct sweep *sweep = step->sweep;
	double next_progress = 0;
	struct meetings round;

	sweep_lay_rails(sweep);
	while (!step->has_ended && (round = sweep_next_round(sweep)).count) {
		if (clock_now() >= next_progress) {
			next_progress = clock_now() + 1;
			cli_note(step->request->cli, "sweep: round %d of at most %zu, on %s",
				 sweep->rounds, ROUNDS_A_RAIL * sweep->rails.count,
				 sweep->rails.at[round.at[0]->ends[0]->rail].name);
		}
		play(step, &round);
	}
	end_srun(step, !step->lost_a_node);
	if (step->has_ended)
		return cli_fail(
			step->request->cli, STATUS_USAGE,
			"srun ended in round %d, so nothing is judged; if its time ran out, "
			"add -- --time=MINUTES",
			sweep->rounds);
	return STATUS_OK;
}

static struct strings call_hosts(struct step *step)
{
	struct strings names = { 0 };

	FOR_EACH (host, &step->sweep->hosts) {
		host->links.count = 0;
		host->said_hello = false;
		host->is_awaited = host_takes_part(host);
		if (host->is_awaited)
			PUSH(step->sweep->arena, &names, host->name);
	}
	step->awaited = names.count;
	return names;
}

enum status sweep_run(const struct request *request, struct sweep *sweep)
{
	const struct cli *cli = request->cli;
	size_t before = 0;

	for (int start = 0; start < STARTS_MOST; start++) {
		struct step step = { .request = request, .sweep = sweep };
		struct strings nodes = call_hosts(&step);

		if (nodes.count == before)
			break;
		before = nodes.count;
		if (nodes.count < 2) {
			FOR_EACH (host, &sweep->hosts)
				if (host->is_awaited)
					host->skipped = "no other node is left; sweep it with more";
			sweep_lay_rails(sweep);
			return STATUS_OK;
		}

		struct strings argv = srun_line(request, sweep, &nodes);
		cli_note(cli, "sweep: starting %son %zu nodes", start ? "again, " : "",
			 nodes.count);
		if (start_srun(&step, &argv))
			return cli_fail(cli, STATUS_USAGE, "cannot start srun: %s",
					strerror(errno));
		if (await_start(&step))
			return play_rounds(&step);
		end_srun(&step, false);
		sweep_skip_unusable(request, sweep);
	}
	return cli_fail(cli, STATUS_USAGE,
			"the tasks did not start; see the lines above, and give srun what it needs "
			"after --, such as --partition or --account");
}
