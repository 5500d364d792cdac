/* SPDX-License-Identifier: MIT */
/* Walks up the stack in the order in which it must be built, and prints a line for each layer. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/doctor/layers.h"
#include "cli/document.h"
#include "cli/output.h"

enum {
	TEXT_COLUMN = 19
};

static const char help[] =
	"Usage: slurm-ib doctor [--json]\n"
	"Check each layer that a job needs to use InfiniBand, from the bottom up: fabric, verbs,\n"
	"ucx, pmix, openmpi, setup and gpu. Fix the first that is wrong, and run it again.\n"
	"Any user may run it, and it changes nothing.\n\n"
	"Examples:\n"
	"  slurm-ib doctor\n"
	"  srun -w gpu01 slurm-ib doctor    # a compute node, as a job sees it\n\n"
	"Exit status: 0 fine, 1 warning, 2 critical, 3 bad usage or a bad ib.conf.\n";

static const struct {
	const char *name;
	void (*read)(struct sysroot *root, struct stack_facts *facts);
	void (*judge)(const struct stack_facts *facts, struct layer *layer);
} stack[] = {
	{ "fabric", fabric_read, fabric_judge },
	{ "verbs", verbs_read, verbs_judge },
	{ "ucx", ucx_read, ucx_judge },
	{ "pmix", pmix_read, pmix_judge },
	{ "openmpi", openmpi_read, openmpi_judge },
	{ "setup", setup_read, setup_judge },
	{ "gpu", gpu_read, gpu_judge },
};

static const char *status_of(const struct layer *layer)
{
	return layer->summary.length || layer->findings.count
		       ? severity_status(findings_worst(&layer->findings))
		       : "skipped";
}

/* The first line of a layer takes its name. */
static void print_line(struct arena *arena, const char **name, enum colour colour,
		       const char *status, const char *text)
{
	output_line(stdout, TEXT_COLUMN,
		    text_format(arena, "%-7s  %s  %s", *name,
				output_paint(arena, colour, text_format(arena, "%-8s", status)),
				text_printable(arena, text)));
	*name = "";
}

static void print_layer(struct arena *arena, const char *name, const struct layer *layer)
{
	FOR_EACH (finding, &layer->findings)
		print_line(arena, &name, output_colour_of(finding->severity),
			   severity_name(finding->severity), finding_line(arena, finding));
	if (findings_worst(&layer->findings) == SEVERITY_INFO && layer->summary.length)
		print_line(arena, &name, GREEN, "ok", layer->summary.at);
	FOR_EACH (what, &layer->unchecked)
		print_line(arena, &name, DIM, "skipped", *what);
}

static void print_json(struct arena *arena, const char *node_name, const struct layer *layers,
		       const struct findings *all)
{
	struct json document = json_node_document(arena, node_name);

	json_add_text(document, "status", severity_status(findings_worst(all)));

	struct json list = json_add_array(document, "layers");
	for (size_t i = 0; i < LENGTH(stack); i++) {
		struct json entry = json_add_object(list, NULL);

		json_add_text(entry, "name", stack[i].name);
		json_add_text(entry, "status", status_of(&layers[i]));
		json_add_text(entry, "summary", layers[i].summary.at);
		json_add_findings(entry, &layers[i].findings);

		struct json unchecked = json_add_array(entry, "unchecked");
		FOR_EACH (what, &layers[i].unchecked)
			json_add_text(unchecked, NULL, *what);
	}
	json_add_findings(document, all);
	json_print(document);
}

enum status command_doctor(struct cli *cli)
{
	struct stack_facts facts = { .live = sysroot_is_live(&cli->root) };
	struct layer layers[LENGTH(stack)];
	struct findings all = { 0 };

	if (cli_next_option(cli, (const struct option[]){ { 0 } }, 0, help) != CLI_END ||
	    cli_find_config(cli))
		return STATUS_USAGE;
	/* A bad file is one more finding: the other layers are still worth a look. */
	cli->source.check_every_line = true;
	config_load(&cli->root, &cli->source, &facts.config, &facts.config_error);
	facts.config_writers = setup_config_writers(cli->arena, cli->source.path);

	for (size_t i = 0; i < LENGTH(stack); i++)
		stack[i].read(&cli->root, &facts);
	facts.health = fabric_health(cli->arena, &facts);
	for (size_t i = 0; i < LENGTH(stack); i++) {
		layers[i] = (struct layer){ .arena = cli->arena };
		stack[i].judge(&facts, &layers[i]);
		FOR_EACH (finding, &layers[i].findings)
			PUSH(cli->arena, &all, *finding);
		if (!cli->json)
			print_layer(cli->arena, stack[i].name, &layers[i]);
	}
	if (cli->json)
		print_json(cli->arena, facts.config.node_name, layers, &all);
	return facts.config_error ? STATUS_USAGE : (enum status)findings_worst(&all);
}
