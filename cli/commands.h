/* SPDX-License-Identifier: MIT */
/* What the commands of slurm-ib share. */
#pragma once

#include <getopt.h>

#include "lib/read/config_file.h"
#include "lib/read/probe.h"

/* As monitoring plugins have them. The first three equal enum severity. */
enum status {
	STATUS_OK,
	STATUS_WARNING,
	STATUS_CRITICAL,
	STATUS_USAGE,
};

struct cli {
	struct arena *arena;
	struct sysroot root;
	struct config_source source;
	bool json;
	/* The command's name and its own arguments; those above are taken out, --help is not. */
	int argc;
	char **argv;
};

enum status command_check(struct cli *cli);
enum status command_config(struct cli *cli);
enum status command_doctor(struct cli *cli);
enum status command_history(struct cli *cli);
enum status command_ipoib(struct cli *cli);
enum status command_job(struct cli *cli);
enum status command_ping(struct cli *cli);
enum status command_plan(struct cli *cli);
enum status command_ports(struct cli *cli);
enum status command_selftest(struct cli *cli);
enum status command_snapshot(struct cli *cli);
enum status command_status(struct cli *cli);
enum status command_sweep(struct cli *cli);

/* These print "slurm-ib: " and the message on stderr. cli_fail returns the status. */
void cli_note(const struct cli *cli, const char *format, ...) PRINTF(2);
enum status cli_fail(const struct cli *cli, enum status status, const char *format, ...) PRINTF(3);
/* Returns the status, or STATUS_USAGE after a message if stdout could not be written. */
enum status cli_flush(enum status status);

enum {
	CLI_END = -1,
	CLI_BAD = -2
};

/*
 * getopt_long over the command's arguments. It answers --help with the text, and exits. Returns an
 * option's val, CLI_END, or CLI_BAD after a message. More words than operands_max are bad; the
 * others are left at argv[optind].
 */
int cli_next_option(const struct cli *cli, const struct option *options, int operands_max,
		    const char *help);

/* These print what went wrong. They return STATUS_OK to go on. */
enum status cli_find_config(const struct cli *cli);
enum status cli_load_config(struct cli *cli, struct config *config);
enum status cli_read_node(struct cli *cli, const struct probe_request *request, struct node *node);
/* Expands a host list into names that are sorted, with no repeats. */
enum status cli_expand_hosts(const struct cli *cli, const char *list, struct strings *names);
/* Prints what this user may not read. Only a verdict depends on the kernel log. */
void cli_mention_denials(const struct cli *cli, const struct config *config,
			 const struct node *node, bool is_verdict);
