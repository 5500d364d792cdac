/* SPDX-License-Identifier: MIT */
#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/status/hostlist.h"
#include "lib/base/clock.h"
#include "lib/base/hosts.h"
#include "lib/model/oneslurm.h"

enum {
	HOSTS_MAX = 1 << 18
};

static void say(const struct cli *cli, const char *message)
{
	fflush(stdout);
	output_line(stderr, 2,
		    text_format(cli->arena, "slurm-ib: %s", text_printable(cli->arena, message)));
}

void cli_note(const struct cli *cli, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(cli, text_vformat(cli->arena, format, arguments));
	va_end(arguments);
}

enum status cli_fail(const struct cli *cli, enum status status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(cli, text_vformat(cli->arena, format, arguments));
	va_end(arguments);
	return status;
}

enum status cli_flush(enum status status)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	fprintf(stderr, "slurm-ib: cannot write the output: %s\n", strerror(errno));
	return STATUS_USAGE;
}

int cli_next_option(const struct cli *cli, const struct option *options, int operands_max,
		    const char *help)
{
	int option = getopt_long(cli->argc, cli->argv, ":", options, NULL);
	const char *word = cli->argv[optind - 1], *problem = "needs a value";

	if (option == '?' && (text_is(word, "--help") || text_is(word, "-h"))) {
		fputs(help, stdout);
		exit((int)cli_flush(STATUS_OK));
	}
	if (option == '?') {
		problem = "is not an option of this command, or takes no value";
		word = optopt > ' ' && optopt <= '~' && !text_after(word, "--")
			       ? text_format(cli->arena, "-%c", optopt)
			       : word;
	} else if (option == -1 && cli->argc - optind > operands_max) {
		problem = "is an unexpected argument";
		word = cli->argv[optind + operands_max];
	} else if (option != ':') {
		return option;
	}
	cli_fail(cli, STATUS_USAGE, "%s %s; see slurm-ib %s --help", text_quoted(cli->arena, word),
		 problem, cli->argv[0]);
	return CLI_BAD;
}

enum status cli_find_config(const struct cli *cli)
{
	if (cli->source.path && access(cli->source.path, F_OK) && errno == ENOENT)
		return cli_fail(
			cli, STATUS_USAGE,
			"%s does not exist; correct --config, or give /dev/null for the defaults",
			cli->source.path);
	return STATUS_OK;
}

enum status cli_load_config(struct cli *cli, struct config *config)
{
	const char *error;

	if (cli_find_config(cli))
		return STATUS_USAGE;
	if (config_load(&cli->root, &cli->source, config, &error))
		return cli_fail(cli, STATUS_USAGE, "%s", error);
	return STATUS_OK;
}

enum status cli_expand_hosts(const struct cli *cli, const char *list, struct strings *names)
{
	const char *problem = hosts_problem(list);

	if (!problem && hosts_expand(cli->arena, list, HOSTS_MAX, names))
		problem = "it names too many hosts, or one is too long";
	if (problem)
		return cli_fail(cli, STATUS_USAGE, "%s is not a host list: %s",
				text_quoted(cli->arena, list), problem);
	hostlist_sort(names);
	return STATUS_OK;
}

void cli_mention_denials(const struct cli *cli, const struct config *config,
			 const struct node *node, bool is_verdict)
{
	struct text denied = { 0 };

	if (node->facts.vpd_denied)
		text_add_item(cli->arena, &denied, " or ", "the cards' VPD");
	if (node->facts.log_denied && is_verdict)
		text_add_item(cli->arena, &denied, " or ", "the kernel log");
	if (config->oneslurm_denied)
		text_add_item(cli->arena, &denied, " or ", "/" ONESLURM_FILE);
	if (denied.length)
		cli_note(
			cli,
			"note: this user may not read %s, so root may get another answer; use sudo",
			denied.at);
}

enum status cli_read_node(struct cli *cli, const struct probe_request *request, struct node *node)
{
	struct probe probe =
		probe_run(&cli->root, request, clock_now() + config_probe_seconds(request->config));

	if (probe.outcome != PROBE_OK)
		return cli_fail(cli, STATUS_CRITICAL, "cannot read this node: %s; see dmesg",
				probe.problem);
	*node = probe.node;
	return STATUS_OK;
}
