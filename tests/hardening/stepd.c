/* SPDX-License-Identifier: MIT */
/*
 * Usage: stepd TASKS [--ib-OPTION[=VALUE]]... [PLUGSTACK_ARGUMENT]...
 *
 * Calls the plugin's hooks as slurmstepd does for one step of a two-node job, for tests that need
 * thousands of steps. Each task that starts prints "task RANK PORTS MICROSECONDS", the last being
 * its time in the hooks. It allocates nothing itself, so that every fault falls on the plugin.
 * Exits 0 if every task started, 1 if one was refused, and 2 if a hook failed or a task crashed.
 */
#include <slurm/spank.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/text.h"

static struct spank_option options[16];
static size_t option_count;
static uint32_t tasks, rank;
static char *variables[512];
static char *command[] = { "/bin/true", NULL };

spank_context_t spank_context(void)
{
	return S_CTX_REMOTE;
}

spank_err_t spank_option_register(spank_t spank, struct spank_option *opt)
{
	(void)spank;
	options[option_count++] = *opt;
	return ESPANK_SUCCESS;
}

spank_err_t spank_get_item(spank_t spank, spank_item_t item, ...)
{
	va_list results;

	(void)spank;
	va_start(results, item);
	if (item == S_JOB_ENV) {
		*va_arg(results, char ***) = variables;
	} else if (item == S_JOB_ARGV) {
		*va_arg(results, int *) = 1;
		*va_arg(results, char ***) = command;
	} else if (item == S_JOB_UID || item == S_JOB_GID) {
		*va_arg(results, uint32_t *) = 61000;
	} else if (item == S_JOB_LOCAL_TASK_COUNT || item == S_JOB_NNODES) {
		*va_arg(results, uint32_t *) = item == S_JOB_NNODES ? 2 : tasks;
	} else {
		*va_arg(results, uint32_t *) =
			item == S_TASK_ID || item == S_TASK_GLOBAL_ID ? rank : 0;
	}
	va_end(results);
	return ESPANK_SUCCESS;
}

/* Its place, or else the free one at the end. */
static char **variable(const char *name)
{
	char **at = variables;

	while (*at && !(text_after(*at, name) && (*at)[strlen(name)] == '='))
		at++;
	return at;
}

spank_err_t spank_setenv(spank_t spank, const char *var, const char *val, int overwrite)
{
	static char room[1 << 16];
	static size_t used;
	size_t length = strlen(var) + strlen(val) + 2;

	(void)spank, (void)overwrite;
	if (used + length > sizeof(room) || variable(var) == &variables[LENGTH(variables) - 1])
		abort();
	*variable(var) = room + used;
	snprintf(room + used, length, "%s=%s", var, val);
	used += length;
	return ESPANK_SUCCESS;
}

spank_err_t spank_unsetenv(spank_t spank, const char *var)
{
	(void)spank;
	for (char **at = variable(var); *at; at++)
		at[0] = at[1];
	return ESPANK_SUCCESS;
}

#define DEFINE_LOG(name)                                                                           \
	void name(const char *format, ...)                                                         \
	{                                                                                          \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		vfprintf(stderr, format, arguments);                                               \
		va_end(arguments);                                                                 \
		fputc('\n', stderr);                                                               \
	}
DEFINE_LOG(slurm_error)
DEFINE_LOG(slurm_info)
DEFINE_LOG(slurm_spank_log)

static void must_pass(int hook_result)
{
	if (hook_result)
		_exit(2);
}

static void give_option(const char *word)
{
	for (size_t i = 0; i < option_count; i++) {
		const char *rest = text_after(word, options[i].name);

		if (rest)
			must_pass(options[i].cb(options[i].val, *rest ? rest + 1 : NULL, 1));
	}
}

static void be_task(void)
{
	double start = clock_now();

	must_pass(slurm_spank_task_init_privileged(NULL, 0, NULL));
	must_pass(slurm_spank_task_init(NULL, 0, NULL));

	double microseconds = (clock_now() - start) * 1e6;
	const char *ports = *variable("SLURM_IB_PORTS");

	printf("task %u %s %.0f\n", rank, ports ? strchr(ports, '=') + 1 : "none", microseconds);
	_exit(0);
}

static int run_task(void)
{
	/* Not fork, which a test may have made fail. */
	pid_t pid = _Fork();
	int status;

	if (pid == 0)
		be_task();
	must_pass(pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFEXITED(status));
	must_pass(slurm_spank_task_exit(NULL, 0, NULL));
	return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	int first_argument = 2, worst = 0;

	must_pass(argc < 2);
	setvbuf(stdout, NULL, _IONBF, 0);
	tasks = (uint32_t)strtoul(argv[1], NULL, 10);
	for (size_t i = 0; environ[i] && i < LENGTH(variables) / 2; i++)
		variables[i] = environ[i];
	while (first_argument < argc && text_after(argv[first_argument], "--"))
		first_argument++;

	must_pass(slurm_spank_init(NULL, argc - first_argument, argv + first_argument));
	for (int i = 2; i < first_argument; i++)
		give_option(argv[i] + 2);
	must_pass(slurm_spank_init_post_opt(NULL, 0, NULL));
	must_pass(slurm_spank_user_init(NULL, 0, NULL));
	for (rank = 0; rank < tasks; rank++)
		must_pass(slurm_spank_task_post_fork(NULL, 0, NULL));
	for (rank = 0; rank < tasks; rank++) {
		int status = run_task();

		worst = status > worst ? status : worst;
	}
	must_pass(slurm_spank_exit(NULL, 0, NULL));
	return worst;
}
