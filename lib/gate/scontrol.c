/* SPDX-License-Identifier: MIT */
#include "lib/gate/scontrol.h"

#include <errno.h>
#include <strings.h>

#include "lib/base/child.h"

static void parse_state(struct arena *arena, const char *text, struct slurm_node *node)
{
	struct strings flags = text_split(arena, text_slice(arena, text, strcspn(text, " ")), '+');

	FOR_EACH (flag, &flags) {
		node->drained |= text_after(*flag, "DRAIN") != NULL;
		node->down |= text_after(*flag, "DOWN") != NULL;
		node->failing |= text_after(*flag, "FAIL") != NULL;
		node->rebooting |= text_after(*flag, "REBOOT") != NULL;
	}
}

static const char *parse_reason(struct arena *arena, const char *text)
{
	const char *stamp = strrchr(text, '[');
	size_t length = strlen(text);

	if (stamp && stamp > text && stamp[-1] == ' ' && text[length - 1] == ']' &&
	    strchr(stamp, '@'))
		length = (size_t)(stamp - 1 - text);
	return text_slice(arena, text, length);
}

int scontrol_parse_node(struct arena *arena, const char *output, struct slurm_node *node)
{
	struct strings lines = text_split(arena, output, '\n');
	bool has_state = false;

	*node = (struct slurm_node){ .reason = "" };
	FOR_EACH (line, &lines) {
		const char *key = *line + strspn(*line, " "), *value;

		if (!has_state && (value = text_after(key, "State="))) {
			parse_state(arena, value, node);
			has_state = true;
		}
		if ((value = text_after(key, "Reason=")))
			node->reason = parse_reason(arena, value);
		/* From here on it is free text, which may look like anything. */
		if (value || text_after(key, "Comment=") || text_after(key, "Extra="))
			break;
	}
	return has_state ? 0 : -1;
}

static const char *run(struct arena *arena, const struct config *config, double deadline,
		       const char *const *argv, const char **output)
{
	if (strpbrk(config->node_name, "[], \t\n") || *config->node_name == '-' ||
	    strcasecmp(config->node_name, "ALL") == 0)
		return text_format(arena, "%s is not the name of one node",
				   text_quoted(arena, config->node_name));

	int status = child_run(arena, argv, deadline, output);
	if (status < 0)
		return text_format(arena, "scontrol %s: %s", argv[1],
				   errno == ETIMEDOUT ? "no answer within Timeout; is slurmctld up?"
						      : strerror(errno));
	if (status > 0)
		return text_format(
			arena, "scontrol %s failed: %s", argv[1],
			text_quoted(arena, text_slice(arena, *output, strcspn(*output, "\n"))));
	return NULL;
}

const char *scontrol_show(struct arena *arena, const struct config *config, double deadline,
			  struct slurm_node *node)
{
	const char *argv[] = { config->scontrol, "show", "node", config->node_name, NULL };
	const char *output = "", *problem = run(arena, config, deadline, argv, &output);

	if (!problem && scontrol_parse_node(arena, output, node))
		return text_format(arena, "scontrol show gave no state: %s",
				   text_quoted(arena, output));
	return problem;
}

static const char *update(struct arena *arena, const struct config *config, double deadline,
			  const char *state, const char *reason)
{
	const char *name = text_format(arena, "NodeName=%s", config->node_name), *output;
	const char *argv[] = { config->scontrol, "update", name, state, reason, NULL };

	return run(arena, config, deadline, argv, &output);
}

const char *scontrol_drain(struct arena *arena, const struct config *config, double deadline,
			   const char *reason)
{
	return update(arena, config, deadline, "State=DRAIN",
		      text_format(arena, "Reason=%s", reason));
}

/* RESUME would also lift DOWN and FAIL, and cancel a reboot. */
const char *scontrol_undrain(struct arena *arena, const struct config *config, double deadline)
{
	return update(arena, config, deadline, "State=UNDRAIN", NULL);
}
