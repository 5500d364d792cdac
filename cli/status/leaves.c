/* SPDX-License-Identifier: MIT */
/* Groups the nodes that share their leaf switches, whatever a dead port or an odd cable. */
#include <stdlib.h>

#include "cli/status/cluster.h"

enum {
	LEAVES_MAX = 64,
	LEAVES_TEXT_MAX = 20 * LEAVES_MAX
};

/* The nodes that are on exactly these leaves. */
struct cabling {
	struct strings leaves; /* sorted, and each once */
	const char *key;
	struct members members;
};

struct cablings {
	ARRAY_OF(struct cabling);
};

/* A leaf belongs to the first group that is founded on it. */
struct leaf {
	const char *name;
	const struct cabling *founder;
};

struct leaf_index {
	ARRAY_OF(struct leaf);
};

struct strings leaves_parse(struct arena *arena, const char *leaves)
{
	struct strings known = { 0 };
	char *rest = leaves ? text_slice(arena, leaves, strnlen(leaves, LEAVES_TEXT_MAX)) : NULL;

	while (rest && known.count < LEAVES_MAX) {
		const char *leaf = strsep(&rest, ".");

		if (*leaf && !text_is(leaf, "-"))
			PUSH(arena, &known, leaf);
	}
	return known;
}

static size_t times_in(const struct strings *leaves, const char *wanted)
{
	size_t times = 0;

	FOR_EACH (leaf, leaves)
		times += text_is(*leaf, wanted);
	return times;
}

bool leaves_are_crossed(const struct strings *leaves, const struct strings *usual)
{
	size_t place = 0;

	FOR_EACH (leaf, leaves) {
		size_t times = times_in(usual, *leaf);

		if (!times)
			continue;
		if (times_in(leaves, *leaf) > times)
			return false;
		while (place < usual->count && !text_is(usual->at[place], *leaf))
			place++;
		place++;
	}
	return place > usual->count;
}

/* Of strings, and of structs that start with one. */
static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(((const struct cabling *)a)->key, ((const struct cabling *)b)->key);
}

static int commonest_first(const void *left, const void *right)
{
	const struct cabling *a = left, *b = right;

	if (a->members.count != b->members.count)
		return a->members.count > b->members.count ? -1 : 1;
	if (a->leaves.count != b->leaves.count)
		return a->leaves.count > b->leaves.count ? -1 : 1;
	return compare_keys(a, b);
}

static struct cabling cabling_of(struct arena *arena, struct member **member)
{
	struct strings leaves = leaves_parse(arena, (*member)->leaves);
	size_t kept = 0;

	SORT(&leaves, compare_texts);
	FOR_EACH (leaf, &leaves)
		if (!kept || !text_is(*leaf, leaves.at[kept - 1]))
			leaves.at[kept++] = *leaf;
	leaves.count = kept;
	return (struct cabling){ leaves, text_join(arena, &leaves, "."), { member, 1, 0 } };
}

static struct cablings distinct_cablings(struct arena *arena, const struct members *all)
{
	struct cablings each = { 0 }, distinct = { 0 };

	FOR_EACH (member, all) {
		struct cabling cabling = cabling_of(arena, member);

		if (cabling.leaves.count)
			PUSH(arena, &each, cabling);
	}
	SORT(&each, compare_keys);
	FOR_EACH (cabling, &each)
		if (distinct.count && text_is(cabling->key, distinct.at[distinct.count - 1].key))
			PUSH(arena, &distinct.at[distinct.count - 1].members, *cabling->members.at);
		else
			PUSH(arena, &distinct, *cabling);
	SORT(&distinct, commonest_first);
	return distinct;
}

/* Of a name that is in the index twice, bsearch finds the same entry each time. */
static struct leaf *leaf_named(const struct leaf_index *index, const char *name)
{
	return bsearch(&name, index->at, index->count, sizeof(*index->at), compare_texts);
}

/* It must share more than half of the leaves; for a single node half will do. */
static const struct cabling *group_to_join(const struct leaf_index *index,
					   const struct cabling *cabling)
{
	const struct cabling *founders[LEAVES_MAX], *best = NULL;
	size_t count = cabling->leaves.count, most = 0;

	for (size_t i = 0; i < count; i++) {
		size_t shared = 0;

		founders[i] = leaf_named(index, cabling->leaves.at[i])->founder;
		for (size_t j = 0; founders[i] && j <= i; j++)
			shared += founders[j] == founders[i];
		if (shared > most) {
			most = shared;
			best = founders[i];
		}
	}
	if (best && best->leaves.count < count)
		count = best->leaves.count;
	return 2 * most + (cabling->members.count == 1) > count ? best : NULL;
}

void leaves_group(struct arena *arena, const struct members *all)
{
	struct cablings cablings = distinct_cablings(arena, all);
	struct leaf_index index = { 0 };
	size_t groups = 0;

	FOR_EACH (cabling, &cablings)
		FOR_EACH (name, &cabling->leaves)
			PUSH(arena, &index, ((struct leaf){ *name, NULL }));
	SORT(&index, compare_texts);
	if (!index.count)
		return;
	FOR_EACH (cabling, &cablings) {
		const struct cabling *joined = group_to_join(&index, cabling);
		size_t group = joined ? joined->members.at[0]->group : ++groups;

		FOR_EACH (member, &cabling->members)
			(*member)->group = group;
		FOR_EACH (name, &cabling->leaves)
			if (!joined && !leaf_named(&index, *name)->founder)
				leaf_named(&index, *name)->founder = cabling;
	}
}
