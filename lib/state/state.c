/* SPDX-License-Identifier: MIT */
#include "lib/state/state.h"

#include "lib/state/state_records.h"

struct history state_load_history(struct store *store, const struct node_facts *now)
{
	struct history history = { 0 };
	struct strings lines;

	if (store_read(store, "history", &lines) == 0 &&
	    history_parse(store->arena, &lines, &history))
		store->problem = store_damage(store, "history");
	if (text_is(history.boot_id, now->boot_id))
		return history;
	return (struct history){ .boot_id = text_format(store->arena, "%s", now->boot_id) };
}

struct drains state_load_drains(struct store *store)
{
	struct drains drains = { 0 };
	struct strings lines;

	if (store_read(store, "drains", &lines) == 0 && drains_parse(store->arena, &lines, &drains))
		store->problem = store_damage(store, "drains");
	return drains;
}

bool state_may_have_fault(struct store *store)
{
	struct strings lines;

	store_read(store, "history", &lines);
	FOR_EACH (line, &lines)
		if (record_is(*line, "finding") && strstr(*line, " severity=critical"))
			return true;
	return false;
}

int state_save_history(struct store *store, const struct history *history)
{
	return store_write(store, "history", history_format(store->arena, history));
}

int state_save_drains(struct store *store, const struct drains *drains)
{
	return store_write(store, "drains", drains_format(store->arena, drains));
}
