/* SPDX-License-Identifier: MIT */
#include "lib/gate/memory.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/gate/state_files.h"

static const double baseline_seconds = 1;

/* How the child ends. Unless it is done, what it wrote is the problem. */
enum {
	DONE = 0,
	DAMAGED = 2,
	FAILED = 3
};

static const char *damaged(const struct store *store, const char *name)
{
	return text_format(store->arena, "%s/%s is damaged, and starts anew", store->directory,
			   name);
}

struct history memory_load_history(struct store *store, const struct node_facts *now)
{
	struct history history = { 0 };
	struct strings lines;

	if (store_read(store, "history", &lines) == 0 &&
	    history_parse(store->arena, &lines, &history))
		store->problem = damaged(store, "history");
	if (text_is(history.boot_id, now->boot_id))
		return history;
	return (struct history){ .boot_id = text_format(store->arena, "%s", now->boot_id) };
}

struct drains memory_load_drains(struct store *store)
{
	struct drains drains = { 0 };
	struct strings lines;

	if (store_read(store, "drains", &lines) == 0 && drains_parse(store->arena, &lines, &drains))
		store->problem = damaged(store, "drains");
	return drains;
}

int memory_save_history(struct store *store, const struct history *history)
{
	return store_write(store, "history", history_format(store->arena, history));
}

int memory_save_drains(struct store *store, const struct drains *drains)
{
	return store_write(store, "drains", drains_format(store->arena, drains));
}

struct errand {
	struct store store;
	const char *name;
	const char *body; /* to write; NULL to read */
};

static int answer(int fd, const char *text, int status)
{
	return file_write_all(fd, text, strlen(text)) ? FAILED : status;
}

/* A baseline that could not be brought up to date, or forgotten, must not drain the node. */
static bool could_be_written(struct errand *errand)
{
	const char *trial = text_format(errand->store.arena, "%s.trial", errand->name);

	if (store_write(&errand->store, trial, "") == 0)
		return store_remove(&errand->store, trial) == 0 || errno == ENOENT;
	return errno == EACCES && geteuid() != 0; /* a user only looks */
}

static int run_errand(int fd, void *context)
{
	struct errand *errand = context;
	struct store *store = &errand->store;
	struct strings lines;

	if (errand->body)
		return store_write(store, errand->name, errand->body)
			       ? answer(fd, store->problem, FAILED)
			       : DONE;
	if (store_read(store, errand->name, &lines))
		return answer(fd, store->problem,
			      errno == EBADMSG || errno == EFBIG ? DAMAGED : FAILED);
	if (lines.count && !could_be_written(errand))
		return answer(fd, store->problem, FAILED);
	return answer(fd, text_join(store->arena, &lines, "\n"), DONE);
}

void memory_name_baseline(const struct config *config, bool is_slurms_name, struct history *history)
{
	if (history->node_name && is_slurms_name && !text_is(history->node_name, config->node_name))
		history->baseline_read_from = NULL;
	if (!history->node_name || is_slurms_name)
		history->node_name = config->node_name;
}

static struct errand errand_for(struct arena *arena, const struct config *config,
				const struct history *history)
{
	const char *node = history->node_name ? history->node_name : config->node_name;

	return (struct errand){
		.store = { .arena = arena, .directory = config_baseline_dir(config) },
		.name = text_format(arena, "%s.baseline", record_escape(arena, node, "/"))
	};
}

static int dispatch(struct errand *errand, struct history *history, const char **output)
{
	struct arena *arena = errand->store.arena;
	int status = child_call(arena, run_errand, errand, clock_now() + baseline_seconds, output);

	if (status == DONE)
		history->baseline_problem = NULL;
	else if (status == DAMAGED || status == FAILED)
		history->baseline_problem = *output;
	else
		history->baseline_problem =
			text_format(arena, "%s gave no answer", errand->store.directory);
	return status;
}

void memory_load_baseline(struct arena *arena, const struct config *config, struct history *history)
{
	struct errand errand = errand_for(arena, config, history);
	struct baseline saved;
	const char *output;

	if (!errand.store.directory || text_is(history->baseline_read_from, errand.store.directory))
		return;

	int status = dispatch(&errand, history, &output);
	struct strings lines = text_split(arena, output, '\n');
	history->baseline_read_from =
		status == DONE || status == DAMAGED ? errand.store.directory : NULL;
	history->baseline_unsaved = true;
	/* What an administrator has decided in this boot is later than the file. */
	if (status != DONE || !*output || history->baseline.accepted ||
	    history->baseline.waivers.count)
		return;
	if (baseline_parse(arena, &lines, &saved)) {
		history->baseline_problem = damaged(&errand.store, errand.name);
		return;
	}
	history->baseline = saved;
	history->baseline_unsaved = false;
}

void memory_save_baseline(struct arena *arena, const struct config *config, struct history *history)
{
	struct errand errand = errand_for(arena, config, history);
	const char *output;

	if (!history->baseline_unsaved || !errand.store.directory ||
	    !text_is(history->baseline_read_from, errand.store.directory))
		return;
	errand.body = baseline_format(arena, &history->baseline);
	history->baseline_unsaved = dispatch(&errand, history, &output) != DONE;
}

struct history memory_recall(struct arena *arena, const struct config *config,
			     const struct node_facts *now)
{
	struct store store = config_state_store(arena, config);
	struct history history = memory_load_history(&store, now);

	memory_load_baseline(arena, config, &history);
	return history;
}
