/* SPDX-License-Identifier: MIT */
/* slurm-ib ipoib: the derived address, and OneSlurm's netplan file for it. */
#include "cli/ipoib.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/document.h"
#include "cli/output.h"
#include "lib/model/ipoib.h"

#define NETPLAN_FILE "etc/netplan/90-oneslurm-ipoib.yaml"

static const char help[] =
	"Usage: slurm-ib ipoib [--subnet SUBNET] [--netplan [FILE] | --hosts LIST] [--json]\n"
	"Print this node's IPoIB address: the subnet, with the rest from its Ethernet address.\n\n"
	"  --subnet SUBNET    instead of IPoIBSubnet, or OneSlurm's\n"
	"  --netplan [FILE]   write it to FILE, or to /" NETPLAN_FILE ";\n"
	"                     - is standard output. Run netplan apply afterwards\n"
	"  --hosts LIST       names, host lists or addresses: find those that would get the\n"
	"                     same address, or none\n\n"
	"Examples:\n"
	"  sudo slurm-ib ipoib --netplan && sudo netplan apply\n"
	"  slurm-ib ipoib --subnet 10.20.0.0/24 --hosts 'node[001-300]'\n";

struct request {
	const char *subnet;
	bool netplan;
	const char *file;
	struct strings hosts;
};

static enum status read_request(struct cli *cli, struct request *request)
{
	static const struct option known[] = { { "subnet", required_argument, NULL, 's' },
					       { "netplan", optional_argument, NULL, 'n' },
					       { "hosts", required_argument, NULL, 'H' },
					       { 0 } };
	int option;

	while ((option = cli_next_option(cli, known,
					 request->hosts.count ? cli->argc
							      : request->netplan && !request->file,
					 help)) >= 0) {
		if (option == 's')
			request->subnet = optarg;
		if (option == 'H')
			PUSH(cli->arena, &request->hosts, optarg);
		if (option == 'n') {
			request->netplan = true;
			request->file = optarg;
		}
	}
	if (option == CLI_BAD)
		return STATUS_USAGE;
	if (request->netplan && request->hosts.count)
		return cli_fail(cli, STATUS_USAGE, "give --netplan or --hosts, not both");
	for (int i = optind; i < cli->argc; i++) {
		if (request->netplan)
			request->file = cli->argv[i];
		else
			PUSH(cli->arena, &request->hosts, cli->argv[i]);
	}
	return STATUS_OK;
}

static enum status write_netplan(struct cli *cli, const char *path, const char *text)
{
	struct stat status;

	/* A rename would replace /dev/null, or a link such as /dev/stdout, and not write to it. */
	if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return cli_fail(cli, STATUS_USAGE,
				"%s is not a plain file; name one, or - for standard output", path);
	if (file_replace_at(AT_FDCWD, path, text))
		return cli_fail(
			cli, STATUS_USAGE, "cannot write %s: %s; %s", path, strerror(errno),
			errno == ENOENT
				? "install netplan.io, or name a file in a directory that exists"
				: "use sudo, or name another file");
	return STATUS_OK;
}

static enum status show_own(struct cli *cli, const struct config *config,
			    const struct request *request)
{
	struct arena *arena = cli->arena;
	const struct address *source;
	struct ipv4 derived;
	struct node node;

	if (cli_read_node(cli, &(struct probe_request){ .config = config, .profile = PROFILE_STEP },
			  &node))
		return STATUS_CRITICAL;
	cli_mention_denials(cli, config, &node, false);

	const char *problem = ipoib_derive(arena, config, &node, &derived, &source);
	if (problem)
		return cli_fail(cli, STATUS_CRITICAL, "%s", problem);

	const struct interface *interface = ipoib_interface(config, &node);
	const char *name = interface ? interface->name : config->ipoib_interface;
	const char *path = request->file ? request->file : sysroot_path(&cli->root, NETPLAN_FILE);
	if (request->netplan && !name)
		return cli_fail(cli, STATUS_CRITICAL,
				"this node has no IPoIB interface; run modprobe ib_ipoib, or set "
				"IPoIBInterface");
	if (text_is(path, "-")) {
		fputs(ipoib_netplan(arena, name, derived), stdout);
		return STATUS_OK;
	}
	if (request->netplan && write_netplan(cli, path, ipoib_netplan(arena, name, derived)))
		return STATUS_USAGE;

	if (cli->json) {
		struct json document = json_node_document(arena, config->node_name);

		json_add_text(document, "address", ipv4_format(arena, derived));
		json_add_text(document, "interface", name);
		json_add_text(document, "source", ipv4_format_address(arena, source->ipv4.address));
		json_add_text(document, "netplan", request->netplan ? path : NULL);
		json_print(document);
	} else if (request->netplan) {
		printf("wrote %s for %s to %s; now run netplan apply\n",
		       ipv4_format(arena, derived), text_printable(arena, name),
		       text_printable(arena, path));
	} else {
		puts(ipv4_format(arena, derived));
	}
	return STATUS_OK;
}

enum status command_ipoib(struct cli *cli)
{
	struct request request = { 0 };
	struct config config;

	if (read_request(cli, &request) || cli_load_config(cli, &config))
		return STATUS_USAGE;
	if (request.subnet && ipv4_parse_subnet(request.subnet, &config.ipoib_subnet))
		return cli_fail(cli, STATUS_USAGE,
				"--subnet cannot be %s: give one such as 10.20.0.0/24; the prefix "
				"is /8, /16 or /24",
				text_quoted(cli->arena, request.subnet));
	if (!config.ipoib_subnet.prefix) {
		cli_mention_denials(cli, &config, &(struct node){ 0 }, false);
		return cli_fail(cli, STATUS_USAGE,
				"no subnet is known; set IPoIBSubnet in ib.conf, or give --subnet");
	}
	if (request.hosts.count)
		return ipoib_check_hosts(cli, config.ipoib_subnet, &request.hosts);
	return show_own(cli, &config, &request);
}
