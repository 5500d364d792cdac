/* SPDX-License-Identifier: MIT */
#include "lib/state/baseline_dir.h"

#include <errno.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/state/records.h"
#include "lib/state/state.h"

static const double baseline_seconds = 1;

/* The child's exit status. With any but DONE, its output is the problem. */
enum {
	DONE = 0,
	DAMAGED = 2,
	FAILED = 3
};

static const struct field file_fields[] = { FIELD(struct baseline_file, written),
					    FIELD(struct baseline_file, digest),
					    { 0 } };

struct transfer {
	struct store store;
	const char *name;
	const char *body; /* to write; NULL to read */
};

static int reply(int fd, const char *text, int status)
{
	return file_write_all(fd, text, strlen(text)) ? FAILED : status;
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
	PUSH(store->arena, &lines, "");
	return reply(fd, text_join(store->arena, &lines, "\n"), DONE);
}

static struct transfer transfer_for(struct arena *arena, const struct config *config,
				    const struct history *history)
{
	const char *node = history->node_name ? history->node_name : config->node_name;

	return (struct transfer){
		.store = { arena, config_baseline_dir(config), .is_durable = true },
		.name = text_format(arena, "%s.baseline", record_escape(arena, node, "/"))
	};
}

static int run_transfer(struct transfer *transfer, const char **output)
{
	struct arena *arena = transfer->store.arena;
	int status = child_call(arena, transfer_in_child, transfer, clock_now() + baseline_seconds,
				output);

	if (status != DONE && status != DAMAGED && status != FAILED)
		*output = text_format(arena, "%s gave no answer", transfer->store.directory);
	return status;
}

/* In whole minutes, so that reading the two clocks a moment apart does not change the file. */
static int64_t wall_less_steady(const struct history *history, const struct node_facts *now)
{
	int64_t step = now->time - history_time(history->epoch, now);

	return (step + (step < 0 ? -MINUTE : MINUTE) / 2) / MINUTE * MINUTE;
}

struct baseline_file baseline_dir_read(struct arena *arena, const struct config *config,
				       const struct history *history, const struct node_facts *now)
{
	struct transfer transfer = transfer_for(arena, config, history);
	struct baseline_file file = { .was_tried = true };
	const char *output;

	if (!transfer.store.directory || config->unusable)
		return file;

	int status = run_transfer(&transfer, &output);
	file.may_be_written = status == DONE || status == DAMAGED;
	if (status != DONE) {
		file.problem = output;
		return file;
	}

	struct strings lines = text_split(arena, output, '\n');
	if (record_is(lines.at[0], "file") &&
	    record_read(arena, lines.at[0], file_fields, &file) == 0)
		file.body = strchr(output, '\n');
	/* If it was written in the future, that counts as now, and the wear keeps its age. */
	int64_t ahead = file.written > now->time ? file.written - now->time : 0;
	if (history_parse(arena, &lines, -wall_less_steady(history, now) - ahead, &file.history))
		return (struct baseline_file){ true, store_damage(&transfer.store, transfer.name),
					       .may_be_written = true };
	return file;
}

const char *baseline_dir_write(struct arena *arena, const struct config *config,
			       const struct baseline_file *file, const struct history *history,
			       const struct node_facts *now)
{
	struct transfer transfer = transfer_for(arena, config, history);
	int64_t shift = wall_less_steady(history, now);
	const char *body = history_format(arena, history, EXTENT_LASTING, shift), *output;
	struct baseline_file header = {
		.written = now->time,
		.digest = text_format(
			arena, "%08x",
			text_hash(history_format(arena, history, EXTENT_ESSENTIAL, shift)))
	};
	bool is_recent = file->written <= now->time && file->written > now->time - HOUR;
	struct text text = { 0 };

	if (!file->may_be_written ||
	    (file->body && (text_is(file->body + 1, body) ||
			    (is_recent && text_is(file->digest, header.digest)))))
		return file->problem;
	record_add(arena, &text, "file", file_fields, &header);
	transfer.body = text_format(arena, "%s%s", text.at, body);
	return run_transfer(&transfer, &output) == DONE ? NULL : output;
}

struct history history_recall(struct arena *arena, const struct config *config,
			      const struct node *node)
{
	struct store store = state_store(arena, config);
	struct history history = state_load(&store, &node->facts).history;
	struct baseline_file file = baseline_dir_read(arena, config, &history, &node->facts);

	if (history_lacks(arena, &history, &file.history, node))
		history_adopt(arena, &history, &file.history);
	return history;
}
