/* SPDX-License-Identifier: MIT */
/* Targets for what a job brings: options, variables and its program. */
#include "tests/fuzz/fuzz.h"

#include "lib/model/ucx_tls.h"
#include "lib/plan/plan.h"
#include "lib/plan/task_gpus.h"
#include "lib/plan/ucx_devices.h"
#include "lib/read/openmpi.h"

static void check_plan(struct arena *arena, const struct step *step, const struct plan *plan)
{
	expect_printable_findings(arena, &plan->findings);
	FOR_EACH (port, &plan->ports)
		EXPECT(port_is_usable(*port));
	if (findings_worst(&plan->findings) == SEVERITY_CRITICAL) {
		/* A job that asked for nothing is never refused. */
		EXPECT(options_insist(step->options));
		EXPECT(!plan->ports.count && !plan->changes.count);
	}
}

void plan_and_check(struct arena *arena, const struct node *node, const struct options *options,
		    char *const *environment)
{
	struct memlock memlock = { 1 << 20, UINT64_MAX,
				   environment_get(environment, MEMLOCK_VARIABLE) };
	bool *reachable = arena_alloc(arena, node->gpus.count, sizeof(*reachable));

	struct config config = *tree_config();
	config.rdma_nodes = "gpu[01-08]";

	struct environment cleaned = environment_cleaned(arena, environment);
	if (job_ends_here(arena, &config, environment))
		EXPECT(*job_nodes(arena, environment));
	plan_fence(&cleaned, options, tree_config());
	for (int cpu = 0; cpu < 3; cpu++) {
		struct step step = { .config = &config,
				     .node = node,
				     .options = options,
				     .batch = cpu == 1,
				     .spans_nodes = true,
				     .place = job_place_of(&config, environment) };
		struct task task = { .placement = { .rank = cpu,
						    .cpus = { .at = &cpu, .count = 1 } },
				     .environment = environment,
				     .has_gpu = task_has_gpus(environment),
				     .memlock = &memlock,
				     .openmpi_pml = "^ucx" };

		task.placement.gpus = task_gpus(arena, node, environment, reachable);
		plan_step(arena, &step);

		struct plan plan = plan_task(arena, &step, &task);

		check_plan(arena, &step, &plan);
	}
}

static void set_option(struct arena *arena, struct options *options, enum option_id id,
		       const char *value)
{
	const char *before = options->given[id], *problem = options_set(arena, options, id, value);
	struct options again = { 0 };

	if (problem) {
		expect_printable(arena, problem);
		EXPECT(options->given[id] == before);
		return;
	}
	/* A later step inherits the tidied value. */
	EXPECT(!options_set(arena, &again, id, options->given[id]));
	EXPECT(text_is(again.given[id], options->given[id]));
}

/* Each line is "ib-OPTION=VALUE", or else a variable. A '~' stands for a newline. */
void fuzz_options(struct arena *arena, const struct contents *input)
{
	struct strings lines = text_split(arena, input->bytes, '\n'), environment = { 0 };
	struct options options = { 0 };

	FOR_EACH (raw, &lines) {
		struct strings pieces = text_split(arena, *raw, '~');
		const char *line = text_join(arena, &pieces, "\n"), *rest;

		for (enum option_id id = 0; id < OPTION_COUNT; id++)
			if ((rest = text_after(line, option_specs[id].name)) && *rest == '=')
				set_option(arena, &options, id, rest + 1);
		PUSH(arena, &environment, line);
	}
	PUSH(arena, &environment, NULL);
	plan_and_check(arena, tree_node(), &options, (char *const *)environment.at);
}

/* A list of UCX's, read as transports and as devices. A longer list never allows less. */
void fuzz_ucx(struct arena *arena, const struct contents *input)
{
	const char *list = input->bytes;
	struct strings entries = text_split(arena, list + (*list == '^'), ',');
	struct ucx_tls tls = ucx_tls_parse(arena, list);
	struct ucx_devices devices = ucx_devices_judge(arena, tree_node(), list);

	if (ucx_tls_is_well_formed(list))
		expect_printable(arena, list);
	EXPECT(!devices.unknown || strings_have(&entries, devices.unknown));
	if (*list == '^') {
		EXPECT(!ucx_tls_parse(arena, text_format(arena, "%s,ib", list)).rdma);
		EXPECT(ucx_tls_parse(arena, text_format(arena, "%s,tcp", list)).rdma == tls.rdma);
	} else if (!strings_have(&entries, "all")) {
		struct ucx_tls longer = ucx_tls_parse(arena, text_format(arena, "%s,rc", list));

		EXPECT(longer.rdma && longer.cuda == tls.cuda && longer.rocm == tls.rocm);
		EXPECT(ucx_devices_judge(arena, tree_node(),
					 text_format(arena, "mlx5_0:1,%s", list))
			       .rdma);
	}
}

/* Only an ELF file links anything, and no name is longer than the file. */
void fuzz_elf(struct arena *arena, const struct contents *input)
{
	struct sysroot root = tree_root(arena);

	tree_write(arena, "program", input);

	struct linkage linkage = linkage_read(arena, sysroot_path(&root, "program"));

	FOR_EACH (library, &linkage.libraries)
		EXPECT(strlen(*library) <= input->length);
	EXPECT(strlen(linkage.search_path) <= input->length);
	EXPECT(!linkage.libraries.count || text_after(input->bytes, "\177ELF"));
}
