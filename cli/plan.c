/* SPDX-License-Identifier: MIT */
/* slurm-ib plan: what the plugin would give each task. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/output.h"
#include "lib/plan/plan.h"
#include "lib/read/gids.h"
#include "lib/read/library_files.h"

static const char help[] =
	"Usage: slurm-ib plan [--ib-OPTION ...] [--batch] [--task=CPUS[:GPUS] ...] [--json]\n"
	"Show the ports and variables that each task would get on this node, and why.\n"
	"It reads your variables, as a multi-node step would. Memlock is no part of it.\n\n"
	"  --task=CPUS[:GPUS]   a task, such as 0-15 or 0-15:0; GPUs count from 0 in PCI order.\n"
	"                       Without one, a single task has the whole node\n"
	"  --batch              plan for a batch script\n"
	"  --ib-devices=auto|cpu|all|none|LIST|map_hca:LIST\n"
	"  --ib-rails=N  --ib-tls=VALUE  --ib-stacks=LIST  --ib-require\n"
	"                       as for srun: see spank_ib(8)\n\n"
	"Examples:\n"
	"  slurm-ib plan --ib-devices=auto --task=0-15:0 --task=16-31:1\n"
	"  UCX_TLS=tcp slurm-ib plan\n";

enum {
	OPTION_TASK = OPTION_COUNT,
	OPTION_BATCH,
	FIRST_VALUE = 256
};

struct request {
	struct options options;
	bool batch, any_gpus;
	struct {
		ARRAY_OF(struct task);
	} tasks;
};

struct plans {
	ARRAY_OF(struct plan);
};

static const char *add_task(struct arena *arena, struct request *request, const char *text)
{
	struct task task = { .placement.rank = (int)request->tasks.count, .environment = environ };
	struct strings parts = text_split(arena, text, ':');

	if (parts.count > 2 || !*parts.at[0] ||
	    numbers_parse(arena, parts.at[0], &task.placement.cpus) ||
	    (parts.count == 2 && numbers_parse(arena, parts.at[1], &task.placement.gpus)))
		return text_format(
			arena, "--task cannot be %s: give CPUS or CPUS:GPUS, such as 0-7,64-71:0",
			text_quoted(arena, text));
	task.has_gpu = task.placement.gpus.count;
	request->any_gpus |= task.has_gpu;
	PUSH(arena, &request->tasks, task);
	return NULL;
}

static enum status read_request(struct cli *cli, struct request *request)
{
	struct option known[OPTION_BATCH + 2] = {
		[OPTION_TASK] = { "task", required_argument, NULL, FIRST_VALUE + OPTION_TASK },
		[OPTION_BATCH] = { "batch", no_argument, NULL, FIRST_VALUE + OPTION_BATCH },
	};
	const char *problem = NULL;
	int value = CLI_END;

	for (int id = 0; id < OPTION_COUNT; id++)
		known[id] =
			(struct option){ option_specs[id].name, option_specs[id].argument != NULL,
					 NULL, FIRST_VALUE + id };
	while (!problem && (value = cli_next_option(cli, known, 0, help)) >= 0) {
		int id = value - FIRST_VALUE;

		if (id == OPTION_BATCH)
			request->batch = true;
		else if (id == OPTION_TASK)
			problem = add_task(cli->arena, request, optarg);
		else
			problem = options_set(cli->arena, &request->options, (enum option_id)id,
					      optarg);
	}
	if (problem)
		return cli_fail(cli, STATUS_USAGE, "%s", problem);
	return value == CLI_BAD ? STATUS_USAGE : STATUS_OK;
}

static enum status read_node_for(struct cli *cli, const struct config *config,
				 const struct request *request, struct node *node)
{
	struct step_needs needs = step_needs_of(config, &request->options, environ,
						request->any_gpus, request->tasks.count > 1);

	if (cli_read_node(cli,
			  &(struct probe_request){
				  .config = config, .profile = PROFILE_STEP, .needs = needs },
			  node))
		return STATUS_CRITICAL;
	cli_mention_denials(cli, config, node, false);
	return STATUS_OK;
}

static bool node_has_cpu(const struct node *node, int cpu)
{
	return (size_t)cpu < node->cpus.count && node->cpus.at[cpu].numa != NO_NUMA;
}

static enum status fit_to_node(struct cli *cli, struct request *request, const struct node *node)
{
	int stray_cpu = -1;

	if (!request->tasks.count) {
		struct task whole = { .environment = environ };

		for (int cpu = 0; cpu < (int)node->cpus.count; cpu++)
			if (node_has_cpu(node, cpu))
				PUSH(cli->arena, &whole.placement.cpus, cpu);
		PUSH(cli->arena, &request->tasks, whole);
	}
	FOR_EACH (task, &request->tasks) {
		task->placement.alone = request->tasks.count == 1;
		FOR_EACH (gpu, &task->placement.gpus)
			if ((size_t)*gpu >= node->gpus.count)
				return cli_fail(cli, STATUS_USAGE,
						"--task names GPU %d, but this node has %zu, "
						"counted from 0; see slurm-ib ports --tree",
						*gpu, node->gpus.count);
		FOR_EACH (cpu, &task->placement.cpus)
			if (node->cpus.count && !node_has_cpu(node, *cpu))
				stray_cpu = *cpu;
	}
	if (stray_cpu >= 0)
		cli_note(cli, "note: this node has no CPU %d, so it is left out", stray_cpu);
	return STATUS_OK;
}

/* In a sysroot, the user's files are sought there too. */
static void add_settings(struct cli *cli, const struct step *step, struct request *request)
{
	struct sysroot root = cli->root;
	struct library_settings settings = { 0 };

	library_files_add_users(&root, environ, &settings);
	library_files_add_sites(&root, &settings);
	FOR_EACH (task, &request->tasks) {
		task->settings = settings;
		read_empty_gids(&root, &step->offer.ports, task);
	}
}

static void add_task_json(struct json task, const struct plan *plan)
{
	struct json ports = json_add_array(task, "ports"), changes = json_add_object(task, "env");

	FOR_EACH (port, &plan->ports)
		json_add_text(ports, NULL, (*port)->name);
	FOR_EACH (change, &plan->changes)
		json_add_text(changes, change->name, change->value);
	json_add_text(task, "why", plan->why);
}

static void print_json(struct arena *arena, const char *node, const struct plans *plans,
		       const struct findings *findings)
{
	struct json document = json_node_document(arena, node),
		    tasks = json_add_array(document, "tasks");

	FOR_EACH (plan, plans)
		add_task_json(json_add_object(tasks, NULL), plan);
	json_add_findings(document, findings);
	json_print(document);
}

static void print_text(struct arena *arena, const struct plans *plans,
		       const struct findings *findings)
{
	FOR_EACH (plan, plans) {
		const char *ports =
			plan->ports.count ? ports_format(arena, &plan->ports) : "no ports";

		printf("task %td: %s (%s)\n", plan - plans->at,
		       output_paint(arena, BOLD, text_printable(arena, ports)), plan->why);
		FOR_EACH (change, &plan->changes) {
			if (variable_is_mark(change->name))
				continue;
			if (change->value)
				printf("    %s=%s\n", change->name,
				       text_printable(arena, change->value));
			else
				printf("    unset %s\n", change->name);
		}
	}
	output_findings(arena, findings);
}

enum status command_plan(struct cli *cli)
{
	struct request request = { 0 };
	struct config config;
	struct node node;
	enum status status;

	if ((status = read_request(cli, &request)) || (status = cli_load_config(cli, &config)) ||
	    (status = read_node_for(cli, &config, &request, &node)) ||
	    (status = fit_to_node(cli, &request, &node)))
		return status;

	struct step step = { .config = &config,
			     .node = &node,
			     .options = &request.options,
			     .batch = request.batch,
			     .spans_nodes = true,
			     .place = job_place_of(&config, environ) };
	struct findings findings = { 0 };
	struct plans plans = { 0 };

	plan_step(cli->arena, &step);
	add_settings(cli, &step, &request);
	FOR_EACH (task, &request.tasks) {
		struct plan plan = plan_task(cli->arena, &step, task);

		PUSH(cli->arena, &plans, plan);
		FOR_EACH (finding, &plan.findings)
			if (!findings_find(&findings, SEVERITY_INFO, finding->id, finding->subject))
				PUSH(cli->arena, &findings, *finding);
	}
	if (cli->json)
		print_json(cli->arena, config.node_name, &plans, &findings);
	else
		print_text(cli->arena, &plans, &findings);
	return (enum status)findings_worst(&findings);
}
