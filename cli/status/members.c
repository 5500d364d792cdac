/* SPDX-License-Identifier: MIT */
/*
 * Reads "scontrol show nodes". Unlike sinfo, it lists the nodes that are in no partition, and is
 * ten times as fast on 10,000. But it does not quote a comment, which may hold lines of any kind.
 */
#include <stdlib.h>

#include "cli/status/cluster.h"
#include "cli/status/hostlist.h"
#include "lib/base/hosts.h"
#include "lib/slurm/nodes.h"

#define RECORD_START "NodeName="

/* What follows the key, up to one of the characters in "ends"; "" if the key is absent. */
static const char *value_of(struct arena *arena, const char *record, const char *key,
			    const char *ends)
{
	const char *at = strstr(record, key);

	return at ? text_slice(arena, at + strlen(key), strcspn(at + strlen(key), ends)) : "";
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A list, less its order and the sockets that slurmd adds to a GRES: "gpu:8(S:0,1)". */
static const char *set_of(struct arena *arena, const char *list)
{
	struct text bare = { 0 };

	for (; *list; list += strcspn(list, ")"), list += *list == ')') {
		text_add_item(arena, &bare, "", text_slice(arena, list, strcspn(list, "(")));
		list += strcspn(list, "(");
	}

	struct strings words = text_list(arena, text_string(&bare));
	SORT(&words, compare_words);
	return text_join(arena, &words, ",");
}

/* Slurm ends a reason with "[user@time]". */
static int64_t reason_time(struct arena *arena, const char *record)
{
	const char *at = strrchr(value_of(arena, record, "\n   Reason=", "\n"), '@');

	return at ? slurm_parse_time(at + 1) : 0;
}

/* NULL if it is no node's record. Only what is kept goes into the arena. */
static struct member *parse_record(struct arena *arena, struct arena *scratch, const char *record)
{
	const char *name = value_of(scratch, record, RECORD_START, " \n");
	const char *cpus = value_of(scratch, record, " CPUTot=", " \n");
	const char *state = value_of(scratch, record, "\n   State=", " \n");
	struct slurm_node slurm;

	if (!*cpus || hosts_problem(name) || strpbrk(name, "[,\t") ||
	    scontrol_parse_node(scratch, record, &slurm))
		return NULL;

	struct member *member = arena_alloc(arena, 1, sizeof(*member));
	*member = (struct member){
		.name = text_copy(arena, name),
		.hardware = text_format(
			arena, "%s %s %s", cpus,
			set_of(scratch, value_of(scratch, record, "\n   Gres=", "\n")),
			set_of(scratch, value_of(scratch, record, " AvailableFeatures=", "\n"))),
		.slurm = slurm,
		.in_partition = strstr(record, "\n   Partitions="),
		.powered_down = strstr(state, "POWERED_DOWN") || strstr(state, "POWERING_"),
		.unresponsive = strstr(state, "NOT_RESPONDING") || text_after(state, "UNKNOWN"),
	};
	member->slurm.reason = text_copy(arena, slurm.reason);
	member->slurm.comment = text_copy(arena, slurm.comment);
	member->slurm.reason_time = slurm.drained ? reason_time(scratch, record) : 0;
	return member;
}

static int compare_names(const void *a, const void *b)
{
	return hostlist_compare((*(struct member *const *)a)->name,
				(*(struct member *const *)b)->name);
}

/* One of two records of a node was part of a comment, and nothing tells which. */
static struct members without_repeats(struct arena *arena, const struct members *sorted)
{
	struct members members = { 0 };

	FOR_EACH (member, sorted)
		if (members.count && text_is(members.at[members.count - 1]->name, (*member)->name))
			members.at[members.count - 1]->listed_twice = true;
		else
			PUSH(arena, &members, *member);
	return members;
}

/* A warning may stand before the first record. */
static const char *first_record(const char *output)
{
	const char *later = strstr(output, "\n" RECORD_START);

	return text_after(output, RECORD_START) ? output : later ? later + 1 : "";
}

static bool has_free_text(struct arena *arena, const char *record, const struct member *member)
{
	return !member || strstr(record, "\n   Extra=") ||
	       comment_read(arena, member->slurm.comment).kind == COMMENT_FOREIGN;
}

struct members members_parse(struct arena *arena, const char *output)
{
	struct members members = { 0 };
	const char *at = first_record(output), *end = at + strlen(at);
	bool follows_text = false;

	while (at < end) {
		const char *next = memmem(at, (size_t)(end - at), "\n\n" RECORD_START,
					  strlen(RECORD_START) + 2);
		struct arena scratch = { .unwind = arena->unwind };
		const char *record = text_slice(&scratch, at, (size_t)((next ? next : end) - at));
		struct member *member = parse_record(arena, &scratch, record);

		if (member) {
			member->may_be_pasted = follows_text;
			PUSH(arena, &members, member);
		}
		/* A text may hold several records, so the doubt lasts. */
		follows_text = follows_text || has_free_text(&scratch, record, member);
		arena_free(&scratch);
		at = next ? next + 2 : end;
	}
	SORT(&members, compare_names);
	return without_repeats(arena, &members);
}

const char *members_fold(struct arena *arena, const struct members *members)
{
	struct strings names = { 0 };

	FOR_EACH (member, members)
		PUSH(arena, &names, (*member)->name);
	return hostlist_fold(arena, &names);
}
