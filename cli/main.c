/* SPDX-License-Identifier: MIT */
/* slurm-ib: takes out the options that every command has, and runs the command. */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/commands.h"

static const struct command {
	const char *name;
	enum status (*run)(struct cli *cli);
	const char *summary;
} commands[] = {
	{ "status", command_status, "show every node's RDMA ports, from a login node" },
	{ "job", command_job, "say whether the network failed a job, and on which node" },
	{ "history", command_history, "list the ports and cables that have drained nodes" },
	{ "ports", command_ports, "list this node's ports, and why any is left out" },
	{ "plan", command_plan, "show the ports and variables that each task would get" },
	{ "check", command_check, "give the prolog's verdict on this node, without draining" },
	{ "config", command_config, "print an ib.conf that pins this node as it is now" },
	{ "ipoib", command_ipoib, "derive IPoIB addresses; write the netplan file" },
	{ "doctor", command_doctor, "check each layer, from the driver to Open MPI" },
	{ "selftest", command_selftest,
	  "prove this node's links, by traffic between its own ports" },
	{ "ping", command_ping, "under srun, prove the fabric with real traffic" },
	{ "sweep", command_sweep, "prove every rail of many nodes, and name the faulty ports" },
	{ "snapshot", command_snapshot, "record this node for --sysroot" },
};

static enum status print_help(void)
{
	puts("Usage: slurm-ib [--sysroot DIR] [--config FILE] [--node NAME] COMMAND [--json] ...\n"
	     "See and prove that Slurm jobs run over InfiniBand.\n");
	for (size_t i = 0; i < LENGTH(commands); i++)
		printf("  %-9s %s\n", commands[i].name, commands[i].summary);
	puts("\n  --sysroot DIR   read a snapshot instead of this node\n"
	     "  --config FILE   instead of " CONFIG_PATH "\n"
	     "  --node NAME     the name for NodeName lines, instead of this host's\n"
	     "  --json          print JSON\n"
	     "  --help          this text; after a command, that command's\n"
	     "  --version\n\n"
	     "Examples:\n"
	     "  slurm-ib status\n"
	     "  slurm-ib doctor\n"
	     "  slurm-ib ports --tree\n"
	     "  srun -N2 --mpi=pmix slurm-ib ping\n\n"
	     "Exit status: 0 fine, 1 warning, 2 critical or refused, 3 bad usage or "
	     "configuration.");
	return STATUS_OK;
}

/* Takes "--name=VALUE" or "--name VALUE" at argv[*at]. A value that is missing is "". */
static bool take_value(char **argv, int *at, const char *name, const char **value)
{
	const char *rest = text_after(argv[*at], name);

	if (!rest || (*rest && *rest != '='))
		return false;
	*value = *rest ? rest + 1 : argv[*at + 1] ? argv[++*at] : "";
	return true;
}

static enum status run_command(struct cli *cli)
{
	const char *names[LENGTH(commands) + 1] = { 0 };
	const char *name = cli->argv[0];

	if (text_is(name, "--help") || text_is(name, "-h") || text_is(name, "help"))
		return print_help();
	if (!name)
		return cli_fail(cli, STATUS_USAGE, "name a command; see slurm-ib --help");
	for (size_t i = 0; i < LENGTH(commands); i++) {
		if (text_is(name, commands[i].name))
			return commands[i].run(cli);
		names[i] = commands[i].name;
	}
	if (*name == '-')
		return cli_fail(
			cli, STATUS_USAGE,
			"%s is not an option that may come before a command; see slurm-ib --help",
			text_quoted(cli->arena, name));
	return cli_fail(cli, STATUS_USAGE,
			"%s is not a command: did you mean %s? See slurm-ib --help",
			text_quoted(cli->arena, name), text_nearest(name, names));
}

static enum status run(struct arena *arena, char **argv)
{
	struct cli cli = { .arena = arena, .argv = argv };
	const char *sysroot = NULL;
	struct stat status;

	for (int at = 1; argv[at]; at++) {
		if (text_is(argv[at], "--")) {
			while (argv[at])
				argv[cli.argc++] = argv[at++];
			break;
		}
		if (text_is(argv[at], "--version")) {
			puts("slurm-ib " PACKAGE_VERSION " (for Slurm " SLURM_RELEASE ")");
			return STATUS_OK;
		}
		if (text_is(argv[at], "--json"))
			cli.json = true;
		else if (!take_value(argv, &at, "--sysroot", &sysroot) &&
			 !take_value(argv, &at, "--config", &cli.source.path) &&
			 !take_value(argv, &at, "--node", &cli.source.node_name))
			argv[cli.argc++] = argv[at];
	}
	argv[cli.argc] = NULL;

	if (text_is(sysroot, "") || text_is(cli.source.path, "") ||
	    text_is(cli.source.node_name, ""))
		return cli_fail(&cli, STATUS_USAGE,
				"--sysroot, --config and --node each need a value");
	if (sysroot && (stat(sysroot, &status) || !S_ISDIR(status.st_mode)))
		return cli_fail(
			&cli, STATUS_USAGE,
			"--sysroot %s is not a directory; give one that slurm-ib snapshot made",
			sysroot);
	cli.root = sysroot_at(arena, sysroot);
	return run_command(&cli);
}

static int run_in_arena(struct arena *arena, void *argv)
{
	return (int)run(arena, argv);
}

int main(int argc, char **argv)
{
	static struct arena arena; /* left to the exit, which is quicker */

	signal(SIGCHLD, SIG_DFL);
	int status = argc ? arena_run(&arena, run_in_arena, argv, -1) : STATUS_USAGE;
	if (status >= 0)
		return (int)cli_flush((enum status)status);
	fputs("slurm-ib: out of memory\n", stderr);
	return STATUS_USAGE;
}
