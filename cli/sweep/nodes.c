/* SPDX-License-Identifier: MIT */
/* Which nodes are swept, and the draining of the faulty ones. */
#include <stdlib.h>

#include "cli/status/hostlist.h"
#include "cli/sweep/request.h"

static int by_name(const void *name, const void *host)
{
	return hostlist_compare(name, ((const struct host *)host)->name);
}

struct host *sweep_host(const struct sweep *sweep, const char *name)
{
	return bsearch(name, sweep->hosts.at, sweep->hosts.count, sizeof(struct host), by_name);
}

/* A job keeps a node that is drained under it. */
static bool skip_unusable(const struct request *request, const struct slurm_seats *seats,
			  struct sweep *sweep)
{
	bool any = false;

	FOR_EACH (seat, seats) {
		struct host *host = sweep_host(sweep, seat->node.name);

		if (!host || !host_takes_part(host))
			continue;
		host->cpus = seat->cpus;
		if (seat->node.down || seat->is_unresponsive)
			host->skipped = "it is down, or does not respond to Slurm; see sinfo -R";
		else if (!request->in_job && (seat->node.drained || seat->node.in_fail_state))
			host->skipped = "it is drained; resume it, or run slurm-ib selftest there";
		any |= host->skipped != NULL;
	}
	return any;
}

bool sweep_skip_unusable(const struct request *request, struct sweep *sweep)
{
	struct slurm slurm = slurm_for(request);
	struct slurm_seats seats = { 0 };

	slurm_ask_seats(&slurm, &seats);
	return skip_unusable(request, &seats, sweep);
}

static enum status find_idle(const struct request *request, const struct slurm_seats *seats,
			     struct strings *names)
{
	const struct cli *cli = request->cli;
	struct strings partitions =
		text_list(cli->arena, request->partition ? request->partition : "");
	const char *partition = NULL;

	FOR_EACH (seat, seats) {
		if (request->partition ? !strings_have(&partitions, seat->partition)
				       : !seat->in_default_partition)
			continue;
		partition = seat->partition;
		if (seat->is_idle)
			PUSH(cli->arena, names, seat->node.name);
	}
	hostlist_sort(names);
	if (!partition)
		return cli_fail(cli, STATUS_USAGE,
				"Slurm shows no node in %s; see sinfo, and name one with -- "
				"--partition=NAME",
				request->partition
					? text_format(cli->arena, "the partition %s",
						      text_quoted(cli->arena, request->partition))
					: "a default partition");
	if (!names->count)
		return cli_fail(
			cli, STATUS_USAGE,
			"no node of the partition %s is idle; name the nodes to wait for, or "
			"another partition with -- --partition=NAME",
			partition);
	return STATUS_OK;
}

static enum status check_known(const struct cli *cli, const struct slurm_seats *seats,
			       const struct sweep *sweep)
{
	bool *is_known = arena_alloc(cli->arena, sweep->hosts.count, sizeof(bool));
	struct strings unknown = { 0 };

	FOR_EACH (seat, seats) {
		const struct host *host = sweep_host(sweep, seat->node.name);

		if (host)
			is_known[host - sweep->hosts.at] = true;
	}
	FOR_EACH (host, &sweep->hosts)
		if (!is_known[host - sweep->hosts.at])
			PUSH(cli->arena, &unknown, host->name);
	if (unknown.count)
		return cli_fail(cli, STATUS_USAGE,
				"Slurm knows no node %s in any partition; see sinfo --all",
				text_quoted(cli->arena, hostlist_fold(cli->arena, &unknown)));
	return STATUS_OK;
}

enum status sweep_choose_nodes(const struct request *request, struct sweep *sweep)
{
	const struct cli *cli = request->cli;
	struct slurm slurm = slurm_for(request);
	struct slurm_seats seats = { 0 };
	struct strings names = { 0 }, usable = { 0 };
	/* A job's own nodes need no asking, and PrivateData may hide them. */
	bool is_jobs = request->in_job && !request->nodes;
	const char *list = is_jobs ? getenv("SLURM_JOB_NODELIST") : request->nodes;

	if (list && cli_expand_hosts(cli, list, &names))
		return STATUS_USAGE;
	if (!is_jobs && slurm_ask_seats(&slurm, &seats))
		return cli_fail(cli, STATUS_USAGE, "cannot ask the controller: %s; try sinfo",
				slurm.problem);
	if (!list && find_idle(request, &seats, &names))
		return STATUS_USAGE;
	FOR_EACH (name, &names)
		PUSH(cli->arena, &sweep->hosts, (struct host){ .name = *name });
	if (!is_jobs && check_known(cli, &seats, sweep))
		return STATUS_USAGE;
	skip_unusable(request, &seats, sweep);
	FOR_EACH (host, &sweep->hosts)
		if (host_takes_part(host))
			PUSH(cli->arena, &usable, host->name);
	if (usable.count < 2)
		return cli_fail(cli, STATUS_USAGE,
				"sweep needs two nodes that are %s, and has %s; name more, or run "
				"slurm-ib selftest on the node",
				is_jobs ? "in the job"
				: list	? "neither down nor drained"
					: "idle",
				usable.count ? text_format(cli->arena, "only %s", *usable.at)
					     : "none");
	return STATUS_OK;
}

/* scontrol overwrites any reason, so it is read first. Returns false if Slurm refuses. */
static bool drain(const struct request *request, struct host *host)
{
	struct config config = request->config;
	struct slurm slurm = slurm_for(request);
	struct slurm_node node;

	config.node_name = host->name;
	slurm.config = &config;
	if (slurm_ask_node(&slurm, &node) == 0) {
		if (node.drained || node.down || node.in_fail_state) {
			cli_note(request->cli,
				 "%s is out of service already, and keeps its reason %s",
				 host->name, text_quoted(slurm.arena, node.reason));
			return true;
		}
		host->was_drained = slurm_drain(&slurm, host->drain_reason) == 0;
	}
	if (host->was_drained)
		cli_note(request->cli,
			 "drained %s; after the repair: scontrol update NodeName=%s "
			 "State=RESUME",
			 host->name, host->name);
	else
		cli_note(request->cli, "cannot drain %s: %s; drain it with scontrol", host->name,
			 slurm.problem);
	return host->was_drained;
}

enum status sweep_drain(const struct request *request, struct sweep *sweep)
{
	enum status status = STATUS_OK;

	FOR_EACH (host, &sweep->hosts)
		if (host->drain_reason && !drain(request, host))
			status = STATUS_USAGE;
	return status;
}
