/* SPDX-License-Identifier: MIT */
/* Slurm keeps one value of a plugin's option for all parts of a heterogeneous job. */
#include "spank/plugin.h"

/* The value that a word of the command line gives the option, or NULL. */
static const char *value_in(const char *word, const char *end, const char *option)
{
	const char *rest = text_after(word, "--") ? text_after(word + 2, option) : NULL;

	return rest && (*rest == '=' || !*rest) && rest + 1 < end ? rest + 1 : NULL;
}

static void compare(struct arena *arena, struct contents line, const char *option,
		    struct findings *findings)
{
	const char *end = line.bytes + line.length, *earlier = NULL, *own = NULL;

	/* The end of the line closes the last part, as a ':' does the others. */
	for (const char *word = line.bytes; word <= end; word += strlen(word) + 1) {
		if (word < end && !text_is(word, ":")) {
			own = value_in(word, end, option) ? value_in(word, end, option) : own;
		} else if (earlier && own && !text_is(earlier, own)) {
			finding_add(
				arena, findings, SEVERITY_WARNING, FINDING_OPTIONS_DIFFER, option,
				"--%s is %s in one part and %s in another, but Slurm gives all "
				"parts "
				"the same value; give it once, or run the parts as separate steps",
				option, text_quoted(arena, earlier), text_quoted(arena, own));
			return;
		} else if (own) {
			earlier = own;
			own = NULL;
		}
	}
}

/* On the submit host. */
void het_options_compare(struct plugin *plugin)
{
	struct findings findings = { 0 };

	/* The hook runs once for each part. */
	if (plugin->compared_options)
		return;
	plugin->compared_options = true;
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (option_specs[id].argument && plugin->options.given[id])
			compare(&plugin->arena, context_command_line(&plugin->arena),
				option_specs[id].name, &findings);
	FOR_EACH (finding, &findings)
		log_user_warning(plugin, finding);
}
