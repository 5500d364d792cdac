/* SPDX-License-Identifier: MIT */
/* Plans a step as the plugin does, and applies the result to an environment. */
#pragma once

#include "lib/plan/plan.h"
#include "tests/unit/unit.h"

/* From "devices=auto require". */
static inline struct options *options_of(const char *words)
{
	struct options *options = arena_alloc(ARENA, 1, sizeof(*options));
	struct strings given = text_split(ARENA, words, ' ');

	FOR_EACH (word, &given) {
		for (enum option_id id = 0; id < OPTION_COUNT; id++) {
			const char *rest =
				text_after(*word, text_after(option_specs[id].name, "ib-"));

			if (rest)
				assert_null(options_set(ARENA, options, id, rest + (*rest == '=')));
		}
	}
	return options;
}

static inline char **applied(char *const *environment, const struct changes *changes)
{
	struct strings result = { 0 };

	for (; environment && *environment; environment++) {
		bool changed = false;

		FOR_EACH (change, changes)
			changed |= text_after(*environment,
					      text_format(ARENA, "%s=", change->name)) != NULL;
		if (!changed)
			PUSH(ARENA, &result, *environment);
	}
	FOR_EACH (change, changes)
		if (change->value)
			PUSH(ARENA, &result,
			     text_format(ARENA, "%s=%s", change->name, change->value));
	PUSH(ARENA, &result, NULL);
	return (char **)result.at;
}
