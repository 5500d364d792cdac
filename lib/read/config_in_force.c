/* SPDX-License-Identifier: MIT */
#include "lib/read/config_in_force.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/hosts.h"
#include "lib/model/config_keys.h"
#include "lib/read/facts.h"
#include "lib/state/config_copy.h"

/* A file that is gone cannot say where its StateDir is, so the default one has a copy too. */
static struct strings directories_of_copies(const struct sysroot *root, const struct config *config)
{
	const char *usual = config_defaults().state_dir;
	struct strings directories = { 0 };

	PUSH(root->arena, &directories, config->state_dir);
	if (sysroot_is_live(root) && !text_is(usual, config->state_dir))
		PUSH(root->arena, &directories, usual);
	return directories;
}

/*
 * Keeps only the settings that say where to report a bad file, and those on which all of a job's
 * nodes must agree. The others may still have their last valid file.
 */
static struct config salvage(const struct config *bad)
{
	struct config config = config_defaults();

	config.unusable = true;
	config.node_name = bad->node_name;
	config.state_dir = bad->state_dir;
	config.metrics_file = bad->metrics_file;
	config.scontrol = bad->scontrol;
	config.publish = bad->publish;
	config.has_rdma_only_line = bad->has_rdma_only_line;
	if (bad->rdma_nodes && !hosts_problem(bad->rdma_nodes))
		config.rdma_nodes = bad->rdma_nodes;
	return config;
}

enum config_outcome config_load_in_force(struct sysroot *root, const struct config_source *source,
					 bool saves_copy, struct config *config, const char **error)
{
	struct arena *arena = root->arena;
	struct config_source lenient = *source;

	lenient.salvages = true;

	bool is_bad = config_load(root, &lenient, config, error);
	bool is_absent = !is_bad && source->path && access(source->path, F_OK) && errno == ENOENT;
	if (!is_bad && !is_absent && !saves_copy)
		return CONFIG_VALID;

	struct node_facts now = read_facts(root);
	struct config_origin origin = { now.boot_id, source->path ? source->path : CONFIG_PATH,
					config->node_name };
	struct strings directories = directories_of_copies(root, config);
	if (!is_bad && !is_absent) {
		FOR_EACH (directory, &directories)
			config_copy_save(arena, *directory, &origin, config);
		return CONFIG_VALID;
	}
	if (is_absent)
		*error = text_format(arena, "%s does not exist; restore it, or correct the path",
				     source->path);
	FOR_EACH (directory, &directories) {
		if (config_copy_load(arena, *directory, &origin, config) == 0) {
			config_add_oneslurm(root, config);
			return CONFIG_LAST_VALID;
		}
	}
	if (is_absent)
		return CONFIG_ABSENT;
	*config = salvage(config);
	return CONFIG_UNUSABLE;
}
