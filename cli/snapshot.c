/* SPDX-License-Identifier: MIT */
/*
 * slurm-ib snapshot: records a node for --sysroot. It copies just what reading the node touches.
 * Files that may hold secrets or serial numbers are written anew, from the few values that we use.
 */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/doctor/layers.h"
#include "cli/document.h"
#include "cli/mirror.h"
#include "cli/pin.h"
#include "lib/base/clock.h"
#include "lib/model/config_keys.h"
#include "lib/model/oneslurm.h"
#include "lib/read/library_files.h"
#include "lib/state/saved_fabric.h"

enum {
	VPD_READ_ONLY = 0x90, /* the tag of that resource */
	VPD_HEADER_BYTES = 3  /* of a resource, and of a keyword */
};

static const char help[] =
	"Usage: slurm-ib snapshot DIR\n"
	"Record this node in a new directory, so that its answers can be replayed anywhere.\n"
	"It holds addresses, GUIDs and this node's settings, and no secret or serial number.\n\n"
	"Example:\n"
	"  sudo slurm-ib snapshot gpu07 && tar czf gpu07.tar.gz gpu07\n"
	"  slurm-ib --sysroot gpu07 --config gpu07/ib.conf check\n";

/* Only the link layer limits the list of files, so that any ib.conf can be tried on them. */
static void copy_files_of(struct mirror *mirror, const struct config *config,
			  const char *link_layer)
{
	struct arena *arena = mirror->from.arena;
	struct config plain = config_defaults();
	const char *warning;

	plain.node_name = config->node_name;
	config_key_set(arena, &plain, KEY_StateDir, config->state_dir, &warning);
	config_key_set(arena, &plain, KEY_LinkLayer, link_layer, &warning);

	struct probe files =
		probe_run(&mirror->from,
			  &(struct probe_request){
				  .task = TASK_FILES, .config = &plain, .profile = PROFILE_FULL },
			  clock_now() + config_probe_seconds(config));
	if (files.outcome != PROBE_OK && !mirror->problem)
		mirror->problem = files.problem;
	FOR_EACH (path, &files.values)
		mirror_copy(mirror, *path);
}

static void copy_sysfs(struct mirror *mirror, const struct config *config, const struct node *node)
{
	struct sysroot root = mirror->from;

	copy_files_of(mirror, config, link_layer_name(LINK_INFINIBAND));
	copy_files_of(mirror, config, link_layer_name(LINK_ETHERNET));
	root.on_read = mirror_copy;
	root.on_read_context = mirror;
	if (node->gpus.count)
		gpu_read_direct(&root);
}

static void write_ports(struct mirror *mirror, const struct node *node)
{
	struct arena *arena = mirror->from.arena;
	bool has_verbs =
		sysroot_is_live(&mirror->from) || sysroot_exists(&mirror->from, "dev/infiniband");

	if (has_verbs)
		mirror_write(mirror, "dev/infiniband", NULL);
	FOR_EACH (port, &node->ports) {
		const char *stub = text_format(arena, "dev/infiniband/%s", port->uverbs);

		if (port->manages_switches)
			mirror_write(mirror, text_format(arena, "%s/vpd", port->pci.directory),
				     "SW_MNG\n");
		if (port->is_in_fatal_error)
			mirror_write(mirror,
				     text_format(arena, "devlink/%s/fw_fatal", port->physical),
				     "error\n");
		if (!has_verbs || !*port->uverbs)
			continue;
		if (*port->open_problem)
			mirror_write(mirror, stub,
				     text_format(arena, "%s: %s\n",
						 port->opens == NO ? "failed" : "unknown",
						 port->open_problem));
		else if (port == node->ports.at || !text_is(port[-1].uverbs, port->uverbs))
			mirror_write(mirror, stub, "");
	}
}

/* An image of a VPD that has only the keyword V3, which names the chip. */
static struct contents vpd_image(struct arena *arena, const char *chip)
{
	int length = (int)strlen(chip);

	return (struct contents){ text_format(arena, "%c%c%cV3%c%s", VPD_READ_ONLY,
					      VPD_HEADER_BYTES + length, 0, length, chip),
				  (size_t)(VPD_HEADER_BYTES + VPD_HEADER_BYTES + length) };
}

/* The address of a Data Direct function serves as the name of its chip. */
static void write_gpu_paths(struct mirror *mirror, const struct node *node)
{
	struct arena *arena = mirror->from.arena;
	struct switch_ports bridges = acs_read(&mirror->from, node);

	FOR_EACH (bridge, &bridges)
		mirror_write_bytes(mirror, text_format(arena, "%s/config", bridge->directory),
				   acs_image(arena, bridge));
	FOR_EACH (port, &node->ports) {
		if (!*port->data_direct.address || port->is_virtual_function)
			continue;

		struct contents vpd = vpd_image(arena, port->data_direct.address);
		mirror_write_bytes(mirror, text_format(arena, "%s/vpd", port->pci.directory), vpd);
		mirror_write_bytes(mirror,
				   text_format(arena, "%s/vpd", port->data_direct.directory), vpd);
	}
}

static void write_addresses(struct mirror *mirror, const struct node *node)
{
	struct arena *arena = mirror->from.arena;
	struct strings with_ipv4 = { 0 };
	struct text lines = { 0 };

	FOR_EACH (address, &node->addresses) {
		text_add(arena, &lines, "%s %s\n", address->interface,
			 ipv4_format(arena, address->ipv4));
		if (!ipv4_is_link_local(address->ipv4.address))
			PUSH(arena, &with_ipv4, address->interface);
	}
	/* Of IPv6, all that matters is that there is an address. */
	FOR_EACH (interface, &node->interfaces)
		if (interface->has_address && !strings_have(&with_ipv4, interface->name))
			text_add(arena, &lines, "%s 2001:db8::1/64\n", interface->name);
	if (node->facts.addresses_known)
		mirror_write(mirror, "addresses", text_string(&lines));
}

/* Only the lines about the cards, and in our own words. */
static void write_kernel_log(struct mirror *mirror, const struct node *node)
{
	struct text lines = { 0 };

	FOR_EACH (event, &node->card_events)
		text_add(mirror->from.arena, &lines, "3,%td,%.0f,-;%s\n DEVICE=+pci:%s\n",
			 event - node->card_events.at, event->uptime * 1e6, event->words,
			 event->address);
	if (lines.length)
		mirror_write(mirror, "dev/kmsg", lines.at);
}

static void write_site_files(struct mirror *mirror)
{
	struct arena *arena = mirror->from.arena;
	struct library_settings settings = { 0 };
	struct text lines = { 0 };

	library_files_add_sites(&mirror->from, &settings);
	FOR_EACH (setting, &settings) {
		const char *parameter = text_after(setting->name, "OMPI_MCA_");

		text_add(arena, &lines, "%s=%s\n", parameter ? parameter : setting->name,
			 setting->value);
		if (setting + 1 == settings.at + settings.count ||
		    setting[1].source != setting->source) {
			mirror_write(mirror, text_after(setting->source, "/"), text_string(&lines));
			lines = (struct text){ 0 };
		}
	}
}

static void write_oneslurm(struct mirror *mirror, const struct config *config)
{
	struct arena *arena = mirror->from.arena;

	if (config->oneslurm_infiniband)
		mirror_write(mirror, ONESLURM_FILE,
			     text_format(arena,
					 "export " ONESLURM_ENABLE
					 "=\"YES\"\nexport " ONESLURM_SUBNET "=\"%s\"\n",
					 config->oneslurm_subnet.prefix
						 ? ipv4_format(arena, config->oneslurm_subnet)
						 : ""));
}

static void print_result(struct cli *cli, const char *node, const char *directory)
{
	const char *name = text_printable(cli->arena, directory);

	if (cli->json) {
		struct json document = json_node_document(cli->arena, node);

		json_add_text(document, "snapshot", directory);
		json_print(document);
	} else {
		printf("Recorded this node. Replay it with:\n  slurm-ib --sysroot %s --config "
		       "%s/ib.conf ports\n",
		       name, name);
	}
}

enum status command_snapshot(struct cli *cli)
{
	struct mirror mirror = { .from = cli->root };
	struct config config;
	struct probe_request request = { .config = &config,
					 .profile = PROFILE_FULL,
					 .queries = QUERIES_DUE };
	struct node node;

	if (cli_next_option(cli, (const struct option[]){ { 0 } }, 1, help) == CLI_BAD ||
	    cli_load_config(cli, &config))
		return STATUS_USAGE;
	mirror.directory = cli->argv[optind];
	if (!mirror.directory || !*mirror.directory)
		return cli_fail(cli, STATUS_USAGE, "name a new directory: slurm-ib snapshot DIR");

	struct sysroot target = { .arena = cli->arena, .directory = mirror.directory };
	if (sysroot_list(&target, ".").count)
		return cli_fail(cli, STATUS_USAGE, "%s is not empty; name a new directory",
				mirror.directory);
	/* This has a deadline, and shows that the copying will not hang. */
	if (cli_read_node(cli, &request, &node))
		return STATUS_CRITICAL;
	cli_mention_denials(cli, &config, &node, true);

	mirror_write(&mirror, "snapshot", "slurm-ib snapshot 1\n");
	if (!mirror.problem) {
		copy_sysfs(&mirror, &config, &node);
		write_ports(&mirror, &node);
		write_gpu_paths(&mirror, &node);
		write_addresses(&mirror, &node);
		write_kernel_log(&mirror, &node);
		write_site_files(&mirror);
		write_oneslurm(&mirror, &config);
		if (fabric_snapshot(cli->arena, &node))
			mirror_write(&mirror, FABRIC_FILE, fabric_snapshot(cli->arena, &node));
		pin_link_layer(&config, &node);
		mirror_write(&mirror, "ib.conf", pin_format(cli->arena, &config));
	}
	if (mirror.problem)
		return cli_fail(cli, STATUS_USAGE, "the snapshot is not whole: %s", mirror.problem);
	print_result(cli, config.node_name, mirror.directory);
	return STATUS_OK;
}
