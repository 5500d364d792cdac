/* SPDX-License-Identifier: MIT */
/* slurm-ib-prolog: Slurm's Prolog, Epilog or HealthCheckProgram. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/model/config_keys.h"
#include "lib/read/config_file.h"

enum {
	STATUS_USAGE = 3,
	GO_ON = -1
};

static const char help[] =
	"Usage: slurm-ib-prolog [--health] [--config FILE] [--sysroot DIR] [--node NAME]\n"
	"Check this node's InfiniBand, drain it if it is unhealthy, and undrain it when it "
	"recovers.\n"
	"Slurm runs it as root. To see the verdict with no drain, run slurm-ib check.\n\n"
	"  --health        act as a health check, which may undrain, even for a job\n"
	"  --config FILE   instead of " CONFIG_PATH "\n"
	"  --sysroot DIR   read a snapshot instead of this node\n"
	"  --node NAME     the node's name in Slurm, instead of SLURMD_NODENAME or the host's\n"
	"  --help, --version\n\n"
	"Examples:\n"
	"  in slurm.conf:  Prolog=" SBIN_DIR "/slurm-ib-prolog\n"
	"  in nhc.conf:    * || " SBIN_DIR "/slurm-ib-prolog --health\n";

struct arguments {
	struct config_source source;
	const char *sysroot;
	bool health;
	double started;
};

/* Returns GO_ON, or the status to exit with. */
static int read_arguments(int argc, char **argv, struct arguments *arguments)
{
	static const struct option known[] = {
		{ "health", no_argument, NULL, 'H' },
		{ "config", required_argument, NULL, 'c' },
		{ "sysroot", required_argument, NULL, 's' },
		{ "node", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1 && option != '?') {
		switch (option) {
		case 'H':
			arguments->health = true;
			break;
		case 'c':
			arguments->source.path = optarg;
			break;
		case 's':
			arguments->sysroot = optarg;
			break;
		case 'n':
			arguments->source.node_name = optarg;
			break;
		default:
			fputs(option == 'h' ? help : "slurm-ib-prolog " PACKAGE_VERSION "\n",
			      stdout);
			return 0;
		}
	}
	if (option == -1 && optind == argc)
		return GO_ON;
	fputs("slurm-ib-prolog: bad usage; see slurm-ib-prolog --help\n", stderr);
	return STATUS_USAGE;
}

static enum role role_of(const struct arguments *arguments)
{
	const char *context = getenv("SLURM_SCRIPT_CONTEXT");

	if (arguments->health)
		return HEALTH_CHECK;
	if (context && text_after(context, "epilog"))
		return EPILOG;
	return getenv("SLURM_JOB_ID") || (context && text_after(context, "prolog")) ? PROLOG
										    : HEALTH_CHECK;
}

/* A job of unknown size counts as multi-node, and so does one part of a heterogeneous job. */
static bool fails_job(const struct run *run)
{
	bool one_node = text_is(getenv("SLURM_JOB_NUM_NODES"), "1") && !getenv("SLURM_HET_JOB_ID");

	return run->role == PROLOG && (run->config.fail_jobs == FAIL_ALL ||
				       (run->config.fail_jobs == FAIL_MULTINODE && !one_node));
}

static void on_alarm(int signal_number)
{
	static const char message[] =
		"slurm-ib: gave up at Timeout; is StateDir, MetricsFile or syslog stuck?\n";

	(void)signal_number;
	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(0);
}

/* Hardware and scontrol have their own deadlines. This is for a hung file system or syslog. */
static void end_at(double deadline)
{
	double left = deadline - clock_now();
	long microseconds = left > 0.001 ? (long)(left * 1e6) : 1000;

	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL,
		  &(struct itimerval){
			  .it_value = { microseconds / 1000000, microseconds % 1000000 } },
		  NULL);
}

static int check_and_act(struct arena *arena, void *context)
{
	const struct arguments *arguments = context;
	struct run run = { .arena = arena,
			   .root = sysroot_at(arena, arguments->sysroot),
			   .role = role_of(arguments),
			   .started = arguments->started };
	const char *error;

	end_at(run.started + config_defaults().timeout);
	if (config_load(&run.root, &arguments->source, &run.config, &error)) {
		log_line(arena, SEVERITY_CRITICAL, "the node is not checked: %s", error);
		return 0;
	}
	end_at(run.started + run.config.timeout);
	check_and_log(&run, false);
	if (!findings_fault(&run.checkup.verdict.findings) && run.role != HEALTH_CHECK)
		return 0;

	bool failed = gate_act(&run);
	if (!findings_fault(&run.checkup.verdict.findings) || run.role == EPILOG ||
	    run.config.action == ACTION_REPORT)
		return 0;
	return failed || fails_job(&run);
}

int main(int argc, char **argv)
{
	struct arguments arguments = { .started = clock_now() };
	struct arena arena = { 0 };
	int status = read_arguments(argc, argv, &arguments);

	if (status != GO_ON)
		return status;
	umask(022);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	status = arena_run(&arena, check_and_act, &arguments, -1);
	arena_free(&arena);
	if (status < 0)
		fputs("slurm-ib: out of memory, so the node is not checked\n", stderr);
	return status > 0;
}
