/* SPDX-License-Identifier: MIT */
/* Layer 6: slurm-ib's own set-up. The plugin, the Prolog, the health check and ib.conf. */
#include <ctype.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "cli/doctor/slurm.h"
#include "lib/model/candidates.h"
#include "lib/read/config_file.h"

#define PROLOG "slurm-ib-prolog"
#define NHC_CONF "/etc/nhc/nhc.conf"

enum {
	SCRIPT_SIZE_MAX = 1 << 20
};

/*
 * A site's own script, or NHC's configuration, may call the prolog. A comment does not. A binary,
 * or a script that names any path or pattern, may reach it through other programs.
 */
static enum answer calls_ours(struct arena *arena, const char *path)
{
	bool is_nhc = text_is(text_basename(path), "nhc");
	struct contents file;

	if (text_is(text_basename(path), PROLOG))
		return YES;
	if (file_read(arena, is_nhc ? NHC_CONF : path, SCRIPT_SIZE_MAX, &file) ||
	    strlen(file.bytes) < file.length)
		return UNKNOWN;

	struct strings lines = text_split(arena, file.bytes, '\n');
	enum answer calls = NO;
	FOR_EACH (line, &lines) {
		const char *code = text_slice(arena, *line, strcspn(*line, "#"));

		if (strstr(code, PROLOG))
			return YES;
		if (!is_nhc && strpbrk(code, "/*"))
			calls = UNKNOWN;
	}
	return calls;
}

static void follow(struct arena *arena, const char *path, struct hook *hook)
{
	char *target = realpath(path, NULL);
	bool linked = target && text_is(text_basename(target), PROLOG);

	if (!target && errno == ENOENT)
		hook->missing = text_copy(arena, path);
	free(target);

	enum answer calls = linked ? YES : calls_ours(arena, path);
	if (hook->runs_ours != YES && calls != NO)
		hook->runs_ours = calls;
}

struct hook setup_read_hook(struct arena *arena, const struct stack_facts *facts, const char *key)
{
	struct strings patterns = text_list(arena, slurm_value(arena, facts, key));
	struct hook hook = { .runs_ours = NO };

	FOR_EACH (pattern, &patterns) {
		glob_t found;

		if (glob(*pattern, GLOB_NOCHECK | GLOB_ERR, NULL, &found) == 0)
			for (size_t i = 0; i < found.gl_pathc; i++)
				follow(arena, found.gl_pathv[i], &hook);
		else
			follow(arena, *pattern, &hook);
		globfree(&found);
	}
	return hook;
}

static bool has_slurmdbd(struct arena *arena, const struct stack_facts *facts)
{
	return strstr(slurm_value(arena, facts, "AccountingStorageType"), "slurmdbd");
}

/* srun's help shows what Slurm really loads, wherever plugstack.conf and its includes are. */
void setup_read(struct sysroot *root, struct stack_facts *facts)
{
	struct arena *arena = root->arena;
	const char *scontrol = facts->config.scontrol;
	const char *srun = text_beside(arena, scontrol, "srun");

	if (!facts->live)
		return;
	facts->srun_help =
		ask_program(arena, &facts->config, (const char *[]){ srun, "--help", NULL });
	facts->prolog = setup_read_hook(arena, facts, "Prolog");
	facts->epilog = setup_read_hook(arena, facts, "Epilog");
	facts->health_check = setup_read_hook(arena, facts, "HealthCheckProgram");
	/* No job has this id. */
	if (has_slurmdbd(arena, facts) && facts->epilog.runs_ours != NO)
		facts->accounting = ask_program(arena, &facts->config,
						WORDS(text_beside(arena, scontrol, "sacct"),
						      "--noheader", "--jobs=2000000000"));
}

/* A file that a user names with --config may be that user's own draft. */
const char *setup_config_writers(struct arena *arena, const char *path)
{
	const char *file = path ? path : CONFIG_PATH, *directory = text_beside(arena, file, ".");
	struct stat status;

	if (stat(file, &status) || !S_ISREG(status.st_mode))
		return NULL;
	if (!config_owner_is_trusted(arena, file, status.st_uid) &&
	    !(path && status.st_uid == geteuid()))
		return text_format(arena,
				   "root refuses %s, since user %u owns it but not its directory",
				   file, status.st_uid);
	if (status.st_mode & S_IWGRP)
		return text_format(arena, "group %u may write %s", status.st_gid, file);
	if (stat(directory, &status) == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) &&
	    !(status.st_mode & S_ISVTX))
		return text_format(arena, "others may replace %s, as they may write its directory",
				   file);
	return NULL;
}

static void judge_plugin(const struct stack_facts *facts, struct layer *layer)
{
	const struct reply *help = &facts->srun_help;
	const char *complaint = reply_mention(layer->arena, help->output, "spank_ib");
	const char *ours = strstr(help->output, "--ib-devices");

	if (ours && strstr(ours, "--container-image"))
		WARN(layer, FINDING_PLUGIN_ORDER, "spank_ib.so",
		     "it is listed before pyxis, whose images then overwrite its variables; list "
		     "it after");
	if (ours)
		SUM_UP(layer, "srun loads the plugin");
	else if (complaint && strstr(complaint, "ncompatible"))
		FAIL(layer, FINDING_PLUGIN_RELEASE, "spank_ib.so",
		     "it was built for another release of Slurm (%s); build it again for this one",
		     complaint);
	else if (complaint)
		FAIL(layer, FINDING_PLUGIN_BROKEN, "spank_ib.so",
		     "srun cannot load it (%s); correct its line in plugstack.conf", complaint);
	else if (help->failure)
		SKIP(layer, "the plugin: %s", help->failure);
	else
		WARN(layer, FINDING_PLUGIN_UNLISTED, "spank_ib.so",
		     "srun does not load it; add \"optional " SLURM_PLUGIN_DIR
		     "/spank_ib.so\" to plugstack.conf");
}

/* Returns whether it runs the prolog. A login node need not have the programs of a compute node. */
static bool judge_hook(const struct stack_facts *facts, const char *key, const struct hook *hook,
		       struct layer *layer)
{
	if (hook->missing && facts->compute_node)
		FAIL(layer, FINDING_PROGRAM_MISSING, key,
		     "%s does not exist here; install it, or correct slurm.conf", hook->missing);
	else if (hook->missing)
		SKIP(layer, "%s: %s does not exist here, but this may be a login node", key,
		     hook->missing);
	else if (hook->runs_ours == UNKNOWN)
		SKIP(layer,
		     "whether %s runs " PROLOG
		     ": its programs cannot be read here, or may run others",
		     key);
	else if (hook->runs_ours == YES)
		SUM_UP(layer, "%s is set", key);
	return hook->runs_ours == YES;
}

static void judge_prolog(const struct stack_facts *facts, struct layer *layer)
{
	struct arena *arena = layer->arena;

	if (facts->prolog.runs_ours == NO)
		WARN(layer, FINDING_PROLOG_UNSET, "Prolog",
		     "it does not run " PROLOG
		     ", so jobs start on unhealthy nodes; set it in slurm.conf");
	if (!judge_hook(facts, "Prolog", &facts->prolog, layer))
		return;
	if (!slurm_value_has(arena, facts, "PrologFlags", "Alloc"))
		WARN(layer, FINDING_PROLOG_LATE, "PrologFlags",
		     "it lacks Alloc, so a node is checked only at the job's first step there; add "
		     "it in slurm.conf");
	if (facts->config.fail_jobs != FAIL_NONE && facts->config.action == ACTION_DRAIN &&
	    !slurm_value_has(arena, facts, "SchedulerParameters", "nohold_on_prolog_fail"))
		WARN(layer, FINDING_REQUEUE_HELD, "SchedulerParameters",
		     "a job that meets an unhealthy node is held until someone releases it; add "
		     "nohold_on_prolog_fail in slurm.conf");
}

static void judge_epilog(const struct stack_facts *facts, struct layer *layer)
{
	struct arena *arena = layer->arena;
	const char *host = slurm_value(arena, facts, "AccountingStorageHost");
	bool has_accounting = has_slurmdbd(arena, facts);

	if (facts->epilog.runs_ours == NO)
		finding_add(arena, &layer->findings,
			    has_accounting ? SEVERITY_WARNING : SEVERITY_INFO, FINDING_EPILOG_UNSET,
			    "Epilog", "it does not run " PROLOG ", so %s; set it in slurm.conf",
			    has_accounting
				    ? "slurm-ib job cannot say whether the network failed a job"
				    : "a fault under a job is not logged with the job's id");
	judge_hook(facts, "Epilog", &facts->epilog, layer);
	if (facts->accounting.failure)
		WARN(layer, FINDING_SLURMDBD_UNREACHABLE, "AccountingStorageHost",
		     "this host cannot reach slurmdbd at %s (%s), so it can write no job's record; "
		     "start slurmdbd, open its port, or give its host's name in slurm.conf",
		     host, facts->accounting.failure);
	else if (facts->accounting.output)
		SUM_UP(layer, "slurmdbd answers");
}

/* Slurm powers a drained node down too, and gives it no health check then. */
static void judge_power_saving(const struct stack_facts *facts, struct layer *layer)
{
	struct arena *arena = layer->arena;
	const char *program = slurm_value(arena, facts, "SuspendProgram");

	if (*program && isdigit((unsigned char)*slurm_value(arena, facts, "SuspendTime")) &&
	    !slurm_value_has(arena, facts, "SlurmctldParameters", "idle_on_node_suspend") &&
	    !slurm_value_has(arena, facts, "SuspendExcStates", "DRAIN"))
		WARN(layer, FINDING_NO_UNDRAIN, "SuspendTime",
		     "a drained node that is powered down gets no health check, and so is never "
		     "undrained; set SuspendExcStates=DRAIN, or add idle_on_node_suspend to "
		     "SlurmctldParameters");
}

/* A node that we drained is idle once its jobs have ended. */
static void judge_health_check(const struct stack_facts *facts, struct layer *layer)
{
	struct arena *arena = layer->arena;
	const char *states = "HealthCheckNodeState";

	judge_hook(facts, "HealthCheckProgram", &facts->health_check, layer);
	if (facts->config.undrain_after == NEVER || facts->config.action != ACTION_DRAIN)
		return;
	judge_power_saving(facts, layer);
	if (facts->health_check.runs_ours == NO)
		WARN(layer, FINDING_NO_UNDRAIN, "HealthCheckProgram",
		     "it does not run " PROLOG ", so drained nodes are never undrained; set it and "
		     "HealthCheckInterval in slurm.conf");
	else if (text_after(slurm_value(arena, facts, "HealthCheckInterval"), "0"))
		WARN(layer, FINDING_NO_UNDRAIN, "HealthCheckInterval",
		     "it is 0, so drained nodes are never undrained; set it to 300 or less in "
		     "slurm.conf");
	else if (!slurm_value_has(arena, facts, states, "ANY") &&
		 !slurm_value_has(arena, facts, states, "IDLE"))
		WARN(layer, FINDING_NO_UNDRAIN, states,
		     "%s leaves out drained nodes, so they are never undrained; set it to ANY in "
		     "slurm.conf",
		     slurm_value(arena, facts, states));
}

/* Left to themselves, UCX and NCCL may take any port that works. */
static void advise_steering(const struct stack_facts *facts, struct layer *layer)
{
	const struct node *node = &facts->probe.node;
	struct ports others = { 0 };

	if (facts->config_error || config_steers(&facts->config) || !facts->pool.ports.count ||
	    facts->pool.rivals.count || candidates_are_in_container(node))
		return;
	FOR_EACH (port, &node->ports)
		if (port_is_open_to_libraries(port) && !ports_have(&facts->pool.ports, port))
			PUSH(layer->arena, &others, port);
	if (others.count)
		finding_add(
			layer->arena, &layer->findings, SEVERITY_INFO, FINDING_STEERING_OFF,
			"DefaultDevices",
			"a job that names no option may also take %s, which may be for storage "
			"or the front end; DefaultDevices=auto in ib.conf keeps jobs off those, "
			"but a task that gets one port then does not stripe over several",
			ports_format(layer->arena, &others));
}

void setup_judge(const struct stack_facts *facts, struct layer *layer)
{
	if (facts->config_error)
		FAIL(layer, FINDING_CONFIG_INVALID, "ib.conf", "%s", facts->config_error);
	if (facts->config_writers)
		WARN(layer, FINDING_CONFIG_WRITABLE, "ib.conf",
		     "%s; it names a program that root runs, so give it to root, and run chmod "
		     "go-w",
		     facts->config_writers);
	FOR_EACH (warning, &facts->config.warnings)
		PUSH(layer->arena, &layer->findings, *warning);
	SUM_UP(layer, facts->config_error ? "the defaults were used instead of ib.conf"
					  : "ib.conf is valid");
	advise_steering(facts, layer);
	if (facts->config.oneslurm_denied)
		SKIP(layer, "OneSlurm's settings, which only root may read");
	if (!facts->live) {
		SKIP(layer, "Slurm's side: " SNAPSHOT_LACKS_IT);
		return;
	}
	judge_plugin(facts, layer);
	if (facts->slurm_config.failure) {
		SKIP(layer, "Prolog, Epilog and HealthCheckProgram: %s",
		     facts->slurm_config.failure);
		return;
	}
	judge_prolog(facts, layer);
	judge_epilog(facts, layer);
	judge_health_check(facts, layer);
}
