/* SPDX-License-Identifier: MIT */
/* slurm-ib ping: checks what it can without UCX, and then becomes the helper. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ping/arguments.h"
#include "cli/ping/ports.h"
#include "lib/base/clock.h"
#include "lib/model/pool.h"
#include "lib/read/facts.h"
#include "lib/read/locate.h"

/* A node that cannot be read has an empty pool: the report then names it. */
static enum status export_pool(struct cli *cli)
{
	struct config config;
	enum status status = cli_load_config(cli, &config);

	if (status)
		return status;

	struct probe probe = probe_run(
		&cli->root, &(struct probe_request){ .config = &config, .profile = PROFILE_STEP },
		clock_now() + config_probe_seconds(&config));
	struct pool pool = pool_of(cli->arena, &config, &probe.node);
	setenv(POOL_VARIABLE, ports_pack(cli->arena, &pool.ports), 1);
	setenv(NO_POOL_VARIABLE,
	       probe.outcome == PROBE_OK
		       ? "the node has no usable port"
		       : text_format(cli->arena, "the node cannot be read (%s)", probe.problem),
	       1);
	return STATUS_OK;
}

/* From what a health check has saved. A bad ib.conf only leaves them unnamed. */
static void export_cables(struct cli *cli)
{
	struct node_facts now = read_facts(&cli->root);
	struct saved_fabric fabric = { 0 };
	struct config config;
	const char *error;

	if (config_load(&cli->root, &cli->source, &config, &error) == 0 && config.fabric)
		fabric = fabric_load(&cli->root, &config, &now);
	setenv(CABLES_VARIABLE, cables_pack(cli->arena, &fabric), 1);
}

enum status command_ping(struct cli *cli)
{
	struct ping_options options;
	enum status status = ping_options_read(cli, &options);
	const char *helper = locate_program(cli->arena, UCX_PROGRAM);
	struct strings argv = { 0 };

	if (status)
		return status;
	if (access(helper, X_OK))
		return cli_fail(cli, STATUS_USAGE, UCX_PROGRAM_MISSING);
	if (!sysroot_is_live(&cli->root))
		return cli_fail(cli, STATUS_USAGE, "ping moves real data; leave out --sysroot");
	if (!getenv("PMIX_NAMESPACE"))
		return cli_fail(cli, STATUS_USAGE,
				"ping must be started with PMIx; run: " SRUN_LINE);
	if (options.each_port && (status = export_pool(cli)))
		return status;
	export_cables(cli);

	PUSH(cli->arena, &argv, helper);
	for (int i = 0; i < cli->argc; i++)
		PUSH(cli->arena, &argv, cli->argv[i]);
	PUSH(cli->arena, &argv, cli->json ? "--json" : NULL);
	PUSH(cli->arena, &argv, NULL);
	/* UCX may write to stdout as it loads, before the helper can prevent that. */
	setenv("UCX_LOG_FILE", "stderr", 0);
	execv(helper, (char *const *)argv.at);
	return cli_fail(cli, STATUS_USAGE, "cannot run %s: %s", helper, strerror(errno));
}
