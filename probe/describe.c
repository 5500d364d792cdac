/* SPDX-License-Identifier: MIT */
/*
 * Describes the node. sysfs and libibverbs are read first, with the caller's privileges. Then the
 * probe opens what else it needs and becomes nobody, before it parses the kernel log or a switch's
 * replies. Each part is sent as soon as it is read, so a later crash or hang does not lose it.
 */
#include <errno.h>
#include <unistd.h>

#include "lib/state/stuck.h"
#include "probe/answer.h"
#include "probe/events/events.h"
#include "probe/fabric/round.h"
#include "probe/last_verdict.h"
#include "probe/node/read.h"
#include "probe/process.h"
#include "probe/tasks.h"

/* Only a read of the hardware has a deadline. Sending may wait long for a busy caller. */
static void read_hardware(struct sysroot *root, const struct probe_request *request,
			  void (*read)(struct sysroot *, const struct probe_request *,
				       struct node *),
			  struct node *node)
{
	double seconds = config_probe_seconds(request->config);
	int lock = stuck_open(root->arena, request->config);

	stuck_announce(lock, STUCK_IN_HARDWARE, seconds);
	process_set_deadline(seconds);
	read(root, request, node);
	process_set_deadline(0);
	if (lock >= 0)
		close(lock);
}

/* Returns whether the process is now unprivileged, so that it may parse what was opened. */
static bool become_nobody(struct arena *arena, bool has_input, struct node *node)
{
	if (process_give_up_root(NOBODY, NOBODY) == 0)
		return true;
	if (has_input)
		STORE(node->facts.omission,
		      text_format(arena,
				  "the kernel log, devlink and the fabric were not checked, as "
				  "root cannot become user %d (%s)",
				  NOBODY, strerror(errno)));
	return false;
}

static void describe_events_and_fabric(struct sysroot *root, const struct probe_request *request,
				       struct node *node)
{
	struct arena *arena = root->arena;
	struct text records = { 0 };

	process_set_deadline(config_probe_seconds(request->config));

	struct events events = events_open(root, request->config, node);
	bool has_managers = reads_managers(request, node);
	struct round round = has_managers ? round_open(root, request, node) : (struct round){ 0 };
	bool may_parse = become_nobody(arena, events.log >= 0 || round.count, node);
	if (may_parse)
		events_read_log(root, &events, node);
	answer_add_log(arena, &records, node);
	answer_part(arena, PART_EVENTS, &records);
	if (may_parse && has_managers) {
		round_ask(root, request, &round, node);
		answer_add_fabric(arena, &records, node);
	}
	answer_part(arena, PART_FABRIC, &records);
	/* devlink comes last, so that the caller loses nothing else by not waiting for it. */
	if (may_parse && events_read_devlink(root, &events, node) == 0) {
		answer_add_devlink(arena, &records, node);
		answer_part(arena, PART_DEVLINK, &records);
	}
}

/* The node may have been repaired and resumed since the last check, so it is checked again. */
static void confirm_fault(struct sysroot *root, const struct probe_request *request,
			  struct node *node)
{
	struct probe_request health = { .config = request->config, .profile = PROFILE_HEALTH };
	struct last_verdict verdict = last_verdict_load(root, request->config, &node->facts);
	struct text records = { 0 };
	struct node now;

	read_hardware(root, &health, read_node, &now);
	read_hardware(root, &health, read_verbs, &now);
	process_set_deadline(config_probe_seconds(request->config));

	struct events events = events_open(root, request->config, &now);
	if (become_nobody(root->arena, false, &now)) {
		events_read_log(root, &events, &now);
		events_read_devlink(root, &events, &now);
	}
	*node->facts.last_fault = '\0';
	if (!root->read_error)
		last_verdict_note_fault(root->arena, &verdict, &now, &node->facts);
	answer_add_notes(root->arena, &records, node);
	answer_send(&records);
}

int describe_node(struct sysroot *root, const struct probe_request *request)
{
	struct arena *arena = root->arena;
	struct text records = { 0 };
	struct node node;

	read_hardware(root, request, read_node, &node);
	if (root->read_error)
		return answer_failure(arena, root->read_error);
	if (request->profile == PROFILE_STEP && request->for_job)
		last_verdict_note_saved_fault(arena, request->config, &node.facts);
	answer_add_sysfs(arena, &records, &node);
	answer_part(arena, PART_SYSFS, &records);

	read_hardware(root, request, read_verbs, &node);
	answer_add_verbs(arena, &records, &node);
	if (request->needs.rails) {
		last_verdict_note_lost_rails(arena, request->config, &node);
		answer_add_notes(arena, &records, &node);
	}
	answer_part(arena, PART_VERBS, &records);

	if (request->profile != PROFILE_STEP) {
		describe_events_and_fabric(root, request, &node);
		return 0;
	}
	if (*node.facts.last_fault)
		confirm_fault(root, request, &node);
	answer_part(arena, PART_FABRIC, &records);
	return 0;
}
