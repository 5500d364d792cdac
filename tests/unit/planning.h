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

static inline struct node worker(void)
{
	struct node node = { 0 };

	add_port(&node, "mlx5_0");
	add_port(&node, "mlx5_1");
	add_interface(&node, "eth0", INTERFACE_ETHERNET, NO_PORT, "172.16.0.11");
	add_interface(&node, "ib0", INTERFACE_IPOIB, 0, "10.20.0.11");
	return node;
}

struct run {
	const char *config, *options;
	const struct node *node;
	bool batch, spans_nodes, is_unread;
	enum mpirun_ranks mpirun;
	struct task task;
};

struct outcome {
	char **environment;
	const char *findings;
	struct plan plan;
};

static inline struct outcome run_in(char *const *environment, struct run run)
{
	struct config *config = arena_alloc(ARENA, 1, sizeof(*config));
	struct node node = run.is_unread ? (struct node){ 0 } : run.node ? *run.node : worker();

	*config = config_of(run.config ? run.config : "");

	struct step step = { .config = config,
			     .node = &node,
			     .options = options_of(run.options ? run.options : ""),
			     .batch = run.batch,
			     .spans_nodes = run.spans_nodes,
			     .place = job_place_of(config, environment),
			     .mpirun = run.mpirun,
			     .is_unread = run.is_unread };
	run.task.environment = environment;
	plan_step(ARENA, &step);

	struct plan plan = plan_task(ARENA, &step, &run.task);
	return (struct outcome){ applied(environment, &plan.changes), summary(&plan.findings),
				 plan };
}

#define STEP(environment, ...) run_in(environment, (struct run){ __VA_ARGS__ })

static inline const char *value(struct outcome outcome, const char *name)
{
	const char *found = environment_get(outcome.environment, name);

	return found ? found : "(unset)";
}

/* One setting, in a file of the site's if the path is in /etc. */
static inline struct library_settings in_file(const char *path, const char *name, const char *text)
{
	struct library_settings settings = { 0 };

	PUSH(ARENA, &settings,
	     ((struct library_setting){ name, text, path, text_after(path, "/etc/") }));
	return settings;
}
