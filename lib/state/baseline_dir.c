/* SPDX-License-Identifier: MIT */
/* Reads and writes the baseline in BaselineDir, in a child, since its file server may hang. */
#include <errno.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/state/state.h"
#include "lib/state/state_records.h"

static const double baseline_seconds = 1;

/* The child's exit status. With any but DONE, its output is the problem. */
enum {
	DONE = 0,
	DAMAGED = 2,
	FAILED = 3
};

struct transfer {
	struct store store;
	const char *name;
	const char *body; /* to write; NULL to read */
};

static int reply(int fd, const char *text, int status)
{
	return file_write_all(fd, text, strlen(text)) ? FAILED : status;
}

/* A baseline is used only if it can be written. Otherwise check --forget could never clear it. */
static bool could_be_written(struct transfer *transfer)
{
	const char *trial = text_format(transfer->store.arena, "%s.trial", transfer->name);

	if (store_write(&transfer->store, trial, "") == 0)
		return store_remove(&transfer->store, trial) == 0 || errno == ENOENT;
	return errno == EACCES && geteuid() != 0; /* a user only reads */
}

static int transfer_in_child(int fd, void *context)
{
	struct transfer *transfer = context;
	struct store *store = &transfer->store;
	struct strings lines;

	if (transfer->body)
		return store_write(store, transfer->name, transfer->body)
			       ? reply(fd, store->problem, FAILED)
			       : DONE;
	if (store_read(store, transfer->name, &lines))
		return reply(fd, store->problem,
			     errno == EBADMSG || errno == EFBIG ? DAMAGED : FAILED);
	if (lines.count && !could_be_written(transfer))
		return reply(fd, store->problem, FAILED);
	return reply(fd, text_join(store->arena, &lines, "\n"), DONE);
}

void state_name_baseline(const struct config *config, bool is_slurms_name, struct history *history)
{
	if (history->node_name && is_slurms_name && !text_is(history->node_name, config->node_name))
		history->baseline_read_from = NULL;
	if (!history->node_name || is_slurms_name)
		history->node_name = config->node_name;
}

static struct transfer transfer_for(struct arena *arena, const struct config *config,
				    const struct history *history)
{
	const char *node = history->node_name ? history->node_name : config->node_name;

	return (struct transfer){
		.store = { .arena = arena, .directory = config_baseline_dir(config) },
		.name = text_format(arena, "%s.baseline", record_escape(arena, node, "/"))
	};
}

static int run_transfer(struct transfer *transfer, struct history *history, const char **output)
{
	struct arena *arena = transfer->store.arena;
	int status = child_call(arena, transfer_in_child, transfer, clock_now() + baseline_seconds,
				output);

	if (status == DONE)
		history->baseline_problem = NULL;
	else if (status == DAMAGED || status == FAILED)
		history->baseline_problem = *output;
	else
		history->baseline_problem =
			text_format(arena, "%s gave no answer", transfer->store.directory);
	return status;
}

void state_load_baseline(struct arena *arena, const struct config *config, struct history *history)
{
	struct transfer transfer = transfer_for(arena, config, history);
	struct baseline saved;
	const char *output;

	if (!transfer.store.directory ||
	    text_is(history->baseline_read_from, transfer.store.directory))
		return;

	int status = run_transfer(&transfer, history, &output);
	struct strings lines = text_split(arena, output, '\n');
	history->baseline_read_from =
		status == DONE || status == DAMAGED ? transfer.store.directory : NULL;
	history->baseline_unsaved = true;
	/* A resume or check --forget in this boot is newer than the file, so the history wins. */
	if (status != DONE || !*output || history->baseline.accepted ||
	    history->baseline.waivers.count)
		return;
	if (baseline_parse(arena, &lines, &saved)) {
		history->baseline_problem = store_damage(&transfer.store, transfer.name);
		return;
	}
	history->baseline = saved;
	history->baseline_unsaved = false;
}

void state_save_baseline(struct arena *arena, const struct config *config, struct history *history)
{
	struct transfer transfer = transfer_for(arena, config, history);
	const char *output;

	if (!history->baseline_unsaved || !transfer.store.directory ||
	    !text_is(history->baseline_read_from, transfer.store.directory))
		return;
	transfer.body = baseline_format(arena, &history->baseline);
	history->baseline_unsaved = run_transfer(&transfer, history, &output) != DONE;
}

struct history state_recall(struct arena *arena, const struct config *config,
			    const struct node_facts *now)
{
	struct store store = state_store(arena, config);
	struct history history = state_load_history(&store, now);

	state_load_baseline(arena, config, &history);
	return history;
}
