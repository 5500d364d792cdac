/* SPDX-License-Identifier: MIT */
/* slurm-ib-prolog: Slurm's Prolog, Epilog or HealthCheckProgram. */
#include <getopt.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/hosts.h"
#include "lib/gate/run.h"
#include "lib/model/config_keys.h"
#include "lib/read/config_in_force.h"

enum {
	STATUS_USAGE = 3,
	GO_ON = -1,
	HEALTH_CHECK_SECONDS = 44, /* Slurm kills a health check after 60 */
	NESTED_SECONDS = 19,	   /* under --health: NHC allows 30 for all of its checks */
	BOOT_WAIT_SECONDS = 35,
	REPORT_SECONDS = 1
};

/* Kept back to end scontrol, write the state and exit. */
static const double closing_seconds = 0.4;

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

static const char *variable(const char *name)
{
	return getenv(name) ? getenv(name) : "";
}

/* A job of unknown size counts as multi-node, and so does one part of a heterogeneous job. */
static bool is_multinode(void)
{
	return !text_is(getenv("SLURM_JOB_NUM_NODES"), "1") || getenv("SLURM_HET_JOB_ID");
}

static void describe_job(struct run *run)
{
	enum fail_jobs failing = run->config.fail_jobs;
	struct strings nodes = { 0 };
	int id = 0;

	run->can_stop_job = run->role == PROLOG &&
			    (failing == FAIL_ALL || (failing == FAIL_MULTINODE && is_multinode()));
	if (run->role != HEALTH_CHECK && is_multinode())
		number_parse_int(variable("SLURM_JOB_ID"), INT_MAX, &id);
	run->job.id = id;
	if (number_parse_int(variable("SLURM_JOB_NUM_NODES"), UINT16_MAX, &run->job.node_count) &&
	    id && !hosts_problem(variable("SLURM_NODELIST")))
		hosts_expand(run->arena, variable("SLURM_NODELIST"), UINT16_MAX, &nodes);
	/* Slurm counts only this part of a heterogeneous job. */
	run->job.node_count += (int)nodes.count + (getenv("SLURM_HET_JOB_ID") != NULL);
}

/* Set before anything is logged, so that on_alarm exits with it if the log is stuck. */
static volatile sig_atomic_t exit_status;

static void on_alarm(int signal_number)
{
	static const char message[] =
		"slurm-ib: gave up waiting; is StateDir, MetricsFile or syslog stuck?\n";
	struct pollfd errors = { .fd = STDERR_FILENO, .events = POLLOUT };

	(void)signal_number;
	if (poll(&errors, 1, 0) > 0)
		(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(exit_status);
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

/* Loads ib.conf, or in place of a bad one this boot's last valid file. */
static void configure(struct run *run, const struct config_source *source)
{
	static const char *const consequences[] = {
		[CONFIG_LAST_VALID] = "the last valid ib.conf since boot is used instead",
		[CONFIG_ABSENT] = "the defaults are used",
		[CONFIG_UNUSABLE] = "the node is not checked",
	};
	const char *error;
	enum config_outcome outcome =
		config_load_in_force(&run->root, source, true, &run->config, &error);

	if (outcome != CONFIG_VALID)
		finding_add(run->arena, &run->config.warnings, SEVERITY_WARNING,
			    FINDING_CONFIG_INVALID, "ib.conf", "%s: %s", consequences[outcome],
			    error);
}

static void set_deadlines(struct run *run, bool is_nested)
{
	const struct config *config = &run->config;
	double seconds = run->role != HEALTH_CHECK ? config->timeout
			 : is_nested		   ? NESTED_SECONDS
						   : HEALTH_CHECK_SECONDS;
	/* A job that no verdict can stop leaves most of its time to the controller. */
	double most = run->role == HEALTH_CHECK ? seconds / 2
		      : run->can_stop_job	? config_probe_seconds(config) - closing_seconds
						: seconds / 3;

	run->deadline = run->started + seconds - closing_seconds;
	if (config->action != ACTION_DRAIN || config->grace_time <= 0)
		return;
	run->grace_ends = run->started + MIN(config->grace_time, most);
	/* slurmd's first health check runs before the node registers, so no job is sent to it
	 * meanwhile. */
	if (run->role == HEALTH_CHECK && !is_nested)
		run->boot_ends = run->started + BOOT_WAIT_SECONDS;
}

static void notify_jobs(struct run *run, bool stops_job)
{
	const char *own = stops_job ? variable("SLURM_JOB_ID") : NULL;

	if (own && !run->slurm.timed_out)
		notify_stopped_job(run,
				   text_format(run->arena, "%s %s %s", own,
					       variable("SLURM_JOB_NUM_NODES"),
					       variable("SLURM_NODELIST")),
				   getenv("SLURM_JOB_RESTART_COUNT"));
	if (run->has_drained || run->jobs_to_tell.count)
		notify_running_jobs(run, own);
}

static int check_and_act(struct arena *arena, void *context)
{
	const struct arguments *arguments = context;
	struct run run = { .arena = arena,
			   .root = sysroot_at(arena, arguments->sysroot),
			   .role = role_of(arguments),
			   .started = arguments->started,
			   .records = true };

	end_at(run.started + config_defaults().timeout);
	configure(&run, &arguments->source);
	describe_job(&run);
	set_deadlines(&run, arguments->health);
	end_at(run.deadline + closing_seconds);
	run_check(&run);
	exit_status = run.decision.stops_jobs && run.can_stop_job;
	run_record_job(&run);

	/* A controller that answers, however slowly, will take the drain from the next run. */
	bool failed = run_act(&run) && !(run.slurm.timed_out && run.answered_at > 0);
	/* NHC resumes a node that it has drained once every check exits with 0. */
	bool must_hold = arguments->health && run.decision.is_held_by_others;
	if (run.decision.stops_jobs)
		exit_status |= run.role != EPILOG && (failed || must_hold);
	notify_jobs(&run, exit_status && run.role == PROLOG);
	end_at(clock_now() + REPORT_SECONDS);
	run_report(&run);
	return exit_status;
}

int main(int argc, char **argv)
{
	struct arguments arguments = { .started = clock_now() };
	static struct arena arena; /* left to the exit, which is quicker */
	int status = read_arguments(argc, argv, &arguments);

	if (status != GO_ON)
		return status;
	umask(022);
	unsetenv("SLURM_TIME_FORMAT"); /* we read the times that Slurm prints */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	status = arena_run(&arena, check_and_act, &arguments, -1);
	if (status < 0)
		fputs("slurm-ib: out of memory, so the check is not complete\n", stderr);
	return exit_status;
}
