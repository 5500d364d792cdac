/* SPDX-License-Identifier: MIT */
#include "lib/plan/variables.h"

#define OUR_PREFIX "SLURM_IB_"
#define OPTIONS_MARK "SLURM_IB_OPTIONS"

static const struct {
	const char *name, *mark;
} variables[] = {
#define AS_ENTRY(name) { #name, "SLURM_IB_SET_" #name },
	FOR_EACH_VARIABLE(AS_ENTRY)
};

static const char *const beaten_marks[] = {
	[UCX_NET_DEVICES] = "SLURM_IB_BEATS_UCX_NET_DEVICES",
	[UCX_TLS] = "SLURM_IB_BEATS_UCX_TLS",
};

const char *variable_name(enum variable variable)
{
	return variables[variable].name;
}

bool variable_is_mark(const char *name)
{
	return text_after(name, OUR_PREFIX) && !text_is(name, PORTS_VARIABLE);
}

struct environment environment_from(struct arena *arena, char *const *inherited)
{
	struct {
		ARRAY_OF(char *);
	} marks = { 0 };

	for (char *const *entry = inherited; entry && *entry; entry++)
		if (text_after(*entry, OUR_PREFIX))
			PUSH(arena, &marks, *entry);
	PUSH(arena, &marks, NULL);
	return (struct environment){ .arena = arena, .inherited = inherited, .marks = marks.at };
}

static const char *inherited_value(const struct environment *environment, const char *name)
{
	return environment_get(
		text_after(name, OUR_PREFIX) ? environment->marks : environment->inherited, name);
}

void environment_change(struct environment *environment, const char *name, const char *value)
{
	FOR_EACH (change, &environment->changes) {
		if (text_is(change->name, name)) {
			change->value = value;
			return;
		}
	}
	if (value || inherited_value(environment, name))
		PUSH(environment->arena, &environment->changes, ((struct change){ name, value }));
}

void environment_set(struct environment *environment, enum variable variable, const char *value)
{
	environment_change(environment, variables[variable].name, value);
	environment_change(environment, variables[variable].mark, value);
}

struct environment environment_cleaned(struct arena *arena, char *const *inherited)
{
	struct environment environment = environment_from(arena, inherited);

	for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++) {
		if (environment_is_ours(&environment, variable))
			environment_change(&environment, variables[variable].name, NULL);
		environment_change(&environment, variables[variable].mark, NULL);
	}
	environment_change(&environment, PORTS_VARIABLE, NULL);
	return environment;
}

bool environment_is_ours(const struct environment *environment, enum variable variable)
{
	const char *mark = inherited_value(environment, variables[variable].mark);

	return mark && text_is(inherited_value(environment, variables[variable].name), mark);
}

const char *environment_users(const struct environment *environment, enum variable variable)
{
	return environment_is_ours(environment, variable)
		       ? NULL
		       : inherited_value(environment, variables[variable].name);
}

bool environment_has_users(const struct environment *environment, const char *prefix)
{
	size_t count = 0;

	for (char *const *entry = environment->inherited; entry && *entry; entry++)
		count += text_after(*entry, prefix) != NULL;
	for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++)
		count -= text_after(variables[variable].name, prefix) &&
			 environment_is_ours(environment, variable);
	return count;
}

static const char *option_word(struct arena *arena, const struct options *options,
			       enum option_id option)
{
	return text_format(arena, "--%s=%s", option_specs[option].name, options->given[option]);
}

void environment_record_options(struct environment *environment, const struct options *options)
{
	static const enum option_id recorded[] = { OPTION_DEVICES, OPTION_TLS };
	struct arena *arena = environment->arena;
	struct text words = { 0 };

	for (size_t i = 0; i < LENGTH(recorded); i++)
		if (options->given[recorded[i]])
			text_add_item(arena, &words, " ", option_word(arena, options, recorded[i]));
	environment_change(environment, OPTIONS_MARK, words.at);
	for (size_t i = 0; i < LENGTH(beaten_marks); i++)
		environment_change(environment, beaten_marks[i], NULL);
}

bool environment_names_devices(char *const *environment)
{
	const char *recorded = environment_get(environment, OPTIONS_MARK);

	return recorded && strstr(recorded, option_specs[OPTION_DEVICES].name);
}

void environment_record_allocation(struct environment *environment, const struct options *options)
{
	if (!options->given[OPTION_DEVICES] && !options->given[OPTION_TLS])
		return;
	environment_record_options(environment, options);
	for (enum variable variable = 0; variable < LENGTH(beaten_marks); variable++)
		environment_change(environment, beaten_marks[variable],
				   environment_users(environment, variable));
}

bool environment_option_rules(const struct environment *environment, const struct options *options,
			      enum option_id option, enum variable variable)
{
	const char *recorded = inherited_value(environment, OPTIONS_MARK);
	const char *value = environment_users(environment, variable);

	if (!options->given[option] || !recorded || !value ||
	    text_is(value, inherited_value(environment, beaten_marks[variable])))
		return options->given[option];

	struct strings words = text_split(environment->arena, recorded, ' ');
	return !strings_have(&words, option_word(environment->arena, options, option));
}
