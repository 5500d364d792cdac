/* SPDX-License-Identifier: MIT */
/* Finds the text of --network, for the hint that DEVNAME in it selects nothing. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/plugin.h"

#define NETWORK_VARIABLE "SLURM_IB_NETWORK"

enum {
	SCRIPT_HEAD = 8192
};

/* On the submit host. */
void network_pass_on(struct plugin *plugin)
{
	struct contents line = context_command_line(&plugin->arena);

	for (const char *word = line.bytes; word < line.bytes + line.length;
	     word += strlen(word) + 1) {
		const char *value = text_after(word, "--network");

		/* After the '=', or in the next word. */
		if (value && (!*value || *value == '=') && strcasestr(value + 1, "DEVNAME="))
			setenv(NETWORK_VARIABLE, value + 1, 1);
	}
}

static const char *network_in_script(struct arena *arena, const char *path)
{
	char *head = arena_alloc(arena, SCRIPT_HEAD + 1, 1);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, head, SCRIPT_HEAD);

	if (fd >= 0)
		close(fd);
	if (length <= 0 || !strstr(head, "--network"))
		return NULL;

	struct strings lines = text_split(arena, head, '\n');
	FOR_EACH (line, &lines)
		if (text_after(*line, "#SBATCH") && strstr(*line, "--network"))
			return strstr(*line, "--network");
	return NULL;
}

const char *network_of_task(struct plugin *plugin)
{
	const char *passed = environment_get(step_environment(plugin), NETWORK_VARIABLE);

	if (passed) {
		passed = text_copy(&plugin->arena, passed);
		spank_unsetenv(plugin->spank, NETWORK_VARIABLE);
		return passed;
	}
	if (step_is_batch(plugin->step_id))
		return network_in_script(&plugin->arena, plugin->command);
	return environment_get(step_environment(plugin), "SLURM_NETWORK");
}
