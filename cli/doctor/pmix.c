/* SPDX-License-Identifier: MIT */
/* Layer 4: PMIx, Slurm's plugin for it, and the memlock limit that Slurm gives jobs. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "cli/doctor/slurm.h"
#include "lib/base/clock.h"
#include "lib/read/openmpi.h"
#include "lib/read/slurm_processes.h"

enum {
	PLUGIN_SIZE_MAX = 64 << 20
};

enum {
	LOADED = 0,
	NOT_LOADED = 2
};

/* It runs in a child, so that this program never has PMIx loaded. */
static int load_library(int fd, void *directories)
{
	static const char *const names[] = { "libpmix.so.2", "libpmix.so" };
	char path[4096];

	(void)fd;
	for (size_t i = 0; i < LENGTH(names); i++) {
		if (dlopen(names[i], RTLD_LAZY))
			return LOADED;
		FOR_EACH (directory, (const struct strings *)directories) {
			snprintf(path, sizeof(path), "%s/%s", *directory, names[i]);
			if (dlopen(path, RTLD_LAZY))
				return LOADED;
		}
	}
	return NOT_LOADED;
}

/* Slurm's plugin loads PMIx from a directory that is compiled in, and so is among its strings. */
static enum answer read_library(struct arena *arena, const struct config *config,
				const char *plugin)
{
	struct strings directories =
		text_split(arena, linkage_read(arena, plugin).search_path, ':');
	const char *output;
	struct contents file;

	if (file_read(arena, plugin, PLUGIN_SIZE_MAX, &file))
		return UNKNOWN;
	for (const char *at = file.bytes; at < file.bytes + file.length; at += strlen(at) + 1)
		if (*at == '/')
			PUSH(arena, &directories, at);

	int status = child_call(arena, load_library, &directories, clock_now() + config->timeout,
				&output);
	return status == LOADED ? YES : status == NOT_LOADED ? NO : UNKNOWN;
}

static void read_plugin(struct arena *arena, struct stack_facts *facts)
{
	struct strings directories = text_split(arena, slurm_value(arena, facts, "PluginDir"), ':');

	FOR_EACH (directory, &directories) {
		const char *plugin = text_format(arena, "%s/mpi_pmix.so", *directory);

		if (access(*directory, X_OK))
			continue;
		facts->pmix.plugin = access(plugin, F_OK) ? NO : YES;
		if (facts->pmix.plugin == YES) {
			facts->pmix.library = read_library(arena, &facts->config, plugin);
			return;
		}
	}
}

/* "Max locked memory         8388608              unlimited            bytes" */
static void read_slurmd(struct sysroot *root, struct pmix_facts *pmix)
{
	int pid = slurm_processes_slurmd(root);
	struct contents limits;

	if (!pid || sysroot_private(root, &limits, "proc/%d/limits", pid))
		return;

	const char *line = reply_line(root->arena, limits.bytes, "Max locked memory");
	struct strings words = text_list(root->arena, line ? line : "");
	pmix->slurmd_seen =
		words.count > 1 && number_parse_size(words.at[1], &pmix->slurmd_memlock) == 0;
}

void pmix_read(struct sysroot *root, struct stack_facts *facts)
{
	facts->compute_node = !facts->live;
	if (!facts->live)
		return;
	read_slurmd(root, &facts->pmix);
	/* Under hidepid a job sees no slurmd. */
	facts->compute_node = facts->pmix.slurmd_seen || getenv("SLURMD_NODENAME");
	facts->slurm_config = slurm_ask_config(root->arena, &facts->config);
	if (!facts->slurm_config.failure)
		read_plugin(root->arena, facts);
}

static void judge_plugin(const struct stack_facts *facts, struct layer *layer)
{
	struct arena *arena = layer->arena;
	const char *mpi = slurm_value(arena, facts, "MpiDefault");

	if (facts->pmix.plugin == NO)
		FAIL(layer, FINDING_PMIX_PLUGIN_MISSING, "mpi_pmix.so",
		     "it is not in %s, so srun cannot start Open MPI; install PMIx, then build "
		     "Slurm --with-pmix",
		     slurm_value(arena, facts, "PluginDir"));
	else if (facts->pmix.library == NO)
		FAIL(layer, FINDING_PMIX_MISSING, "libpmix",
		     "Slurm's PMIx plugin cannot load it; install libpmix2 (Debian) or pmix "
		     "(RHEL)");
	else if (facts->pmix.library == UNKNOWN)
		SKIP(layer, "Slurm's PMIx plugin: its PluginDir cannot be read here");
	if (!text_after(mpi, "pmix"))
		WARN(layer, FINDING_MPI_DEFAULT, "MpiDefault",
		     "it is %s, so Open MPI needs srun --mpi=pmix; set MpiDefault=pmix in "
		     "slurm.conf",
		     *mpi ? mpi : "not set");
	SUM_UP(layer, "Slurm %s%s, MpiDefault=%s", slurm_value(arena, facts, "SLURM_VERSION"),
	       facts->pmix.library == YES ? " has PMIx" : "", *mpi ? mpi : "none");
}

static bool names_memlock(struct arena *arena, const struct stack_facts *facts, const char *key)
{
	return slurm_value_has(arena, facts, key, "MEMLOCK") ||
	       slurm_value_has(arena, facts, key, "ALL");
}

static bool propagates_memlock(struct arena *arena, const struct stack_facts *facts)
{
	if (*slurm_value(arena, facts, "PropagateResourceLimitsExcept"))
		return !names_memlock(arena, facts, "PropagateResourceLimitsExcept");
	return names_memlock(arena, facts, "PropagateResourceLimits");
}

void pmix_judge(const struct stack_facts *facts, struct layer *layer)
{
	const struct config *config = &facts->config;
	bool forced = slurm_loads_plugin(facts) && config->memlock == MEMLOCK_FORCE;
	bool raised = forced || (slurm_loads_plugin(facts) && config->memlock == MEMLOCK_RAISE);
	const char *limit = number_format_size(layer->arena, facts->pmix.slurmd_memlock);

	if (!facts->live) {
		SKIP(layer, SNAPSHOT_LACKS_IT);
		return;
	}
	if (facts->slurm_config.failure) {
		SKIP(layer, "Slurm's settings: %s", facts->slurm_config.failure);
	} else {
		judge_plugin(facts, layer);
		if (!raised && propagates_memlock(layer->arena, facts))
			WARN(layer, FINDING_MEMLOCK_PROPAGATED, "PropagateResourceLimitsExcept",
			     "jobs get the submit host's memlock limit; set it to MEMLOCK in "
			     "slurm.conf, or load spank_ib.so with Memlock=raise");
	}
	if (!facts->pmix.slurmd_seen)
		SKIP(layer, "slurmd's memlock limit: no slurmd is visible on this host");
	else if (facts->pmix.slurmd_memlock < config->memlock_min && !forced)
		FAIL(layer, FINDING_SLURMD_MEMLOCK, "slurmd",
		     "it lets jobs lock %s, not %s; give its unit LimitMEMLOCK=infinity and "
		     "restart it",
		     limit, number_format_size(layer->arena, config->memlock_min));
	else
		SUM_UP(layer, "slurmd's memlock is %s", limit);
}
