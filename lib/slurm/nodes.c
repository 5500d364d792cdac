/* SPDX-License-Identifier: MIT */
#include "lib/slurm/nodes.h"

#include <limits.h>
#include <strings.h>

static bool names_one_node(struct slurm *slurm)
{
	const char *name = slurm->config->node_name;

	if (!strpbrk(name, "[], \t\n") && *name != '-' && strcasecmp(name, "ALL") != 0)
		return true;
	slurm->problem = text_format(slurm->arena, "%s is not the name of one node",
				     text_quoted(slurm->arena, name));
	return false;
}

int slurm_ask_node(struct slurm *slurm, struct slurm_node *node)
{
	const char *name = slurm->config->node_name, *output;

	if (!names_one_node(slurm))
		return -1;
	output =
		SLURM_RUN(slurm, "sinfo", "--all", "--local", "--noheader", "--Node", "--nodes",
			  name, "--Format",
			  "StateComplete:" SINFO_NEXT ",Reason:" SINFO_NEXT ",Comment:" SINFO_NEXT);
	if (output && sinfo_parse_node(slurm->arena, output, node) == 0)
		return 0;
	/* sinfo omits a node that is in no partition. scontrol fetches the whole table. */
	if (slurm->timed_out || !(output = SLURM_RUN(slurm, "scontrol", "show", "node", name)))
		return -1;
	slurm->problem = text_format(slurm->arena, "scontrol show gave no state: %s",
				     text_quoted(slurm->arena, output));
	return scontrol_parse_node(slurm->arena, output, node);
}

int slurm_ask_cluster(struct slurm *slurm, struct slurm_nodes *nodes)
{
	const char *output = SLURM_RUN(
		slurm, "sinfo", "--all", "--local", "--noheader", "--Node", "--Format",
		"NodeList:" SINFO_NEXT ",StateComplete:" SINFO_NEXT ",TimeStamp:" SINFO_NEXT
		",Reason:" SINFO_NEXT ",CPUs:" SINFO_NEXT ",Comment:" SINFO_END);

	*nodes = sinfo_parse_cluster(slurm->arena, output ? output : "");
	return output ? 0 : -1;
}

int slurm_ask_seats(struct slurm *slurm, struct slurm_seats *seats)
{
	const char *output = SLURM_RUN(
		slurm, "sinfo", "--all", "--local", "--noheader", "--Node", "--Format",
		"NodeList:" SINFO_NEXT ",Partition:" SINFO_NEXT ",StateCompact:" SINFO_NEXT
		",StateComplete:" SINFO_NEXT ",CPUs:" SINFO_NEXT);
	struct strings rows = text_split(slurm->arena, output ? output : "", '\n');

	FOR_EACH (row, &rows) {
		struct strings fields = text_split(slurm->arena, *row, *SINFO_NEXT);

		if (fields.count < 5)
			continue;

		struct slurm_seat seat = {
			.partition =
				text_slice(slurm->arena, fields.at[1], strcspn(fields.at[1], "*")),
			.node.name = fields.at[0],
			.in_default_partition = strchr(fields.at[1], '*'),
			.is_idle = text_is(fields.at[2], "idle"),
			.is_unresponsive = strchr(fields.at[2], '*'),
		};
		slurm_parse_state(fields.at[3], &seat.node);
		number_parse_int(fields.at[4], INT_MAX, &seat.cpus);
		PUSH(slurm->arena, seats, seat);
	}
	return output ? 0 : -1;
}

/* The controller checks the user before the node's name, so this changes nothing. */
bool slurm_may_drain(struct slurm *slurm)
{
	SLURM_RUN(slurm, "scontrol", "update", "NodeName=slurm-ib-no-such-node", "Comment=");
	return !strstr(slurm->output, "Invalid user id") && !strstr(slurm->output, "denied");
}

int slurm_ask_started(struct slurm *slurm, int64_t *started)
{
	const char *output = SLURM_RUN(slurm, "scontrol", "show", "config");
	const char *value = output ? slurm_line(slurm->arena, output, "BOOT_TIME") : NULL;

	*started = value ? slurm_parse_time(value + strspn(value, " =")) : 0;
	return output ? 0 : -1;
}

static int update(struct slurm *slurm, const char *setting, const char *second)
{
	const char *name = text_format(slurm->arena, "NodeName=%s", slurm->config->node_name);

	return names_one_node(slurm) &&
			       SLURM_RUN(slurm, "scontrol", "update", name, setting, second)
		       ? 0
		       : -1;
}

int slurm_drain(struct slurm *slurm, const char *reason)
{
	return update(slurm, "State=DRAIN", text_format(slurm->arena, "Reason=%s", reason));
}

/* RESUME would also lift DOWN and FAIL, and cancel a reboot. */
int slurm_undrain(struct slurm *slurm)
{
	return update(slurm, "State=UNDRAIN", NULL);
}

int slurm_set_comment(struct slurm *slurm, const char *comment)
{
	return update(slurm, text_format(slurm->arena, "Comment=%s", comment), NULL);
}
