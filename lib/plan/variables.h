/* SPDX-License-Identifier: MIT */
/*
 * The variables that we set, and the marks that tell ours from the user's in a later step.
 * A mark's name starts with SLURM_, so it passes --export=NONE, where its variable may not.
 */
#pragma once

#include "lib/model/library_settings.h"
#include "lib/model/options.h"

#define VARIABLES_OF(NAME, word, variables) variables
#define FOR_EACH_VARIABLE(X) STACK_TABLE(VARIABLES_OF, X) X(SLURM_PMIX_FENCE)

enum variable {
#define AS_ENUM(name) name,
	FOR_EACH_VARIABLE(AS_ENUM) VARIABLE_COUNT,
#undef AS_ENUM
};

#define PORTS_VARIABLE "SLURM_IB_PORTS"

struct change {
	const char *name;
	const char *value; /* NULL to unset */
};

struct changes {
	ARRAY_OF(struct change);
};

/* An environment, and the changes that are to be made to it. */
struct environment {
	struct arena *arena;
	char *const *inherited; /* "NAME=value", up to a NULL */
	char *const *marks;	/* those of them that start with SLURM_IB_, which are sought most */
	struct changes changes;
};

/* Somebody else's value for a variable. */
struct preset {
	const char *value;  /* NULL if there is none */
	const char *source; /* the file that sets it; NULL for the environment */
	bool is_sites;	    /* see struct library_setting */
};

const char *variable_name(enum variable variable);
bool variable_is_mark(const char *name);

struct environment environment_from(struct arena *arena, char *const *inherited);
/* Starts with the changes that remove whatever an earlier step left there, unchanged since. */
struct environment environment_cleaned(struct arena *arena, char *const *inherited);
/* A later change to the same name replaces an earlier one. */
void environment_change(struct environment *environment, const char *name, const char *value);
/* Sets and marks it; NULL unsets it. */
void environment_set(struct environment *environment, enum variable variable, const char *value);
/* What the environment has, unless an earlier step put it there; else NULL. */
const char *environment_users(const struct environment *environment, enum variable variable);
/* Whether the environment has the value that an earlier step gave the variable. */
bool environment_is_ours(const struct environment *environment, enum variable variable);
/* Whether it has any variable with this prefix that is not ours. */
bool environment_has_users(const struct environment *environment, const char *prefix);

/* Notes the options, so that a later step knows which of its own it only inherited. */
void environment_record_options(struct environment *environment, const struct options *options);
/* In a task: whether its step has recorded --ib-devices. */
bool environment_names_devices(char *const *environment);
/*
 * Records the options of salloc, whose shell keeps the UCX variables that these options are to
 * beat.
 */
void environment_record_allocation(struct environment *environment, const struct options *options);
/* Whether the option is given, and is not an inherited one that yields to a variable set since. */
bool environment_option_rules(const struct environment *environment, const struct options *options,
			      enum option_id option, enum variable variable);
