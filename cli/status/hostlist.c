/* SPDX-License-Identifier: MIT */
#include "cli/status/hostlist.h"

#include <ctype.h>
#include <stdlib.h>

enum {
	DIGITS_MAX = 9
};

/* The length of a name without the number at its end. Slurm before 23.11 folds no other. */
static size_t stem_length(const char *name)
{
	size_t length = strlen(name), stem = length;

	while (stem && isdigit((unsigned char)name[stem - 1]))
		stem--;
	return length - stem > DIGITS_MAX ? length : stem;
}

int hostlist_compare(const char *a, const char *b)
{
	size_t a_stem = stem_length(a), b_stem = stem_length(b);
	int order = memcmp(a, b, a_stem < b_stem ? a_stem : b_stem);

	if (order || a_stem != b_stem)
		return order ? order : a_stem < b_stem ? -1 : 1;
	return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) < strlen(b) ? -1 : 1;
}

static int compare_names(const void *a, const void *b)
{
	return hostlist_compare(*(const char *const *)a, *(const char *const *)b);
}

void hostlist_sort(struct strings *names)
{
	size_t kept = 0;

	SORT(names, compare_names);
	FOR_EACH (name, names)
		if (!kept || !text_is(*name, names->at[kept - 1]))
			names->at[kept++] = *name;
	names->count = kept;
}

static bool shares_brackets(const char *first, const char *name)
{
	size_t stem = stem_length(first);

	return first[stem] && stem_length(name) == stem && name[stem] && !memcmp(first, name, stem);
}

/* A range pads each number to the width of its first. */
static bool continues(const char *first, const char *last, const char *next)
{
	return strtol(next, NULL, 10) == strtol(last, NULL, 10) + 1 &&
	       (strlen(next) == strlen(first) || *next != '0');
}

static void add_ranges(struct arena *arena, struct text *list, const char *const *names,
		       size_t count)
{
	size_t stem = stem_length(*names);

	text_add(arena, list, "%.*s", (int)stem, *names);
	for (size_t first = 0, last; first < count; first = last + 1) {
		for (last = first;
		     last + 1 < count &&
		     continues(names[first] + stem, names[last] + stem, names[last + 1] + stem);)
			last++;
		text_add(arena, list, "%c%s", first ? ',' : '[', names[first] + stem);
		if (last > first)
			text_add(arena, list, "-%s", names[last] + stem);
	}
	text_add(arena, list, "]");
}

const char *hostlist_fold(struct arena *arena, const struct strings *names)
{
	struct text list = { 0 };

	for (size_t first = 0, end; first < names->count; first = end) {
		for (end = first + 1;
		     end < names->count && shares_brackets(names->at[first], names->at[end]);)
			end++;
		text_add_item(arena, &list, ",", end - first == 1 ? names->at[first] : "");
		if (end - first > 1)
			add_ranges(arena, &list, names->at + first, end - first);
	}
	return text_string(&list);
}
