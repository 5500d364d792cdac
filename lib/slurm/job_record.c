/* SPDX-License-Identifier: MIT */
#include "lib/slurm/job_record.h"

enum {
	CLOCK_SECONDS = 10 /* by which a node's clock may be ahead of the controller's */
};

/* It is not there yet, and too few other nodes have recorded its finding for this run. */
static bool is_wanted(struct arena *arena, const struct job_rows *runs,
		      const struct incidents *recorded, const struct incident *own)
{
	const struct job_row *run = job_rows_at(runs, own->run);
	struct strings others = { 0 };

	/* A check may come after the job's end, if its epilog is late or was skipped. */
	if (run->end && own->after > run->end + CLOCK_SECONDS)
		return false;
	FOR_EACH (other, recorded) {
		if (incident_equals(other, own))
			return false;
		if (text_is(other->id, own->id) && other->severity >= own->severity &&
		    !strings_have(&others, other->node) && job_rows_at(runs, other->run) == run)
			PUSH(arena, &others, other->node);
	}
	return others.count < NODES_RECORDED;
}

/*
 * The name by which sacctmgr changes this job and no other, or NULL. A row that is seconds old may
 * still have the name of its whole array.
 */
static const char *sole_name(const struct job_rows *rows, const struct job_rows *runs)
{
	const struct job_row *newest = runs->count ? &runs->at[runs->count - 1] : NULL;

	if (!newest || strchr(newest->name, '['))
		return NULL;
	FOR_EACH (row, rows)
		if (row->id != newest->id && !strpbrk(newest->name, "_+"))
			return NULL;
	return newest->name;
}

/*
 * sacctmgr turns quotes into backticks, and in Slurm 22.05 capitals into small letters. So text
 * that it would change is followed by an exact copy.
 */
static void add_others_text(struct arena *arena, struct text *comment, const char *old)
{
	char *copy = text_copy(arena, old);
	bool would_change = strpbrk(old, "'\"") || (text_is(SLURM_RELEASE, "22.05") &&
						    strpbrk(old, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));

	/* A quote at the start would cut the text at the next one. */
	for (char *at = copy; (at = strpbrk(at, "'\""));)
		*at = '`';
	text_add_item(arena, comment, "", copy);
	if (would_change)
		text_add(arena, comment, " [slurm-ib-kept %s]",
			 incident_escape(arena, record_escape(arena, old, "")));
}

struct amendment job_record_amend(struct arena *arena, const struct job_rows *rows, int64_t id,
				  const char *node, const struct incidents *incidents)
{
	struct job_rows runs = job_rows_of(arena, rows, id);
	struct incidents recorded = job_rows_incidents(arena, &runs);
	struct amendment amendment = { .name = sole_name(rows, &runs) };
	struct text comment = { 0 };

	if (!amendment.name)
		return amendment;
	add_others_text(arena, &comment, runs.at[runs.count - 1].comment);
	FOR_EACH (each, incidents) {
		struct incident own = *each;

		own.node = node;
		if (!is_wanted(arena, &runs, &recorded, &own))
			continue;
		text_add_item(arena, &comment, " ", incident_format(arena, &own));
		amendment.comment = comment.at;
	}
	return amendment;
}
