/* SPDX-License-Identifier: MIT */
/* Turns the positional lines of format 1 into records, so that nothing else knows of them. */
#include "lib/base/record.h"
#include "lib/state/store.h"

#define COUNTERS                                                                                   \
	"link_downed local_link_integrity_errors excessive_buffer_overrun_errors symbol_error"

static const struct layout {
	const char *file;
	const char *start; /* what the line starts with, before its fields */
	char separator;
	const char *kind, *keys;
} layouts[] = {
	{ "history", "run\t", '\t', "run", "boot_id timeouts healthy_at finished" },
	{ "history", "port\t", '\t', "port",
	  "name pci is_virtual_function was_active best_rate sampled " COUNTERS },
	{ "history", "rise\t", '\t', "rise", "since " COUNTERS },
	{ "history", "finding\t", '\t', "finding", "severity id subject message" },
	{ "drains", "", '\t', "state",
	  "phase seen_drained good_since last_drain drain_before held failing last_decision "
	  "confirmed amended" },
	{ "vpd", "boot ", ' ', "run", "boot_id" },
	{ "vpd", "", ' ', "function", "address role" },
};

static const char *convert(struct arena *arena, const struct layout *layout, const char *fields)
{
	struct strings keys = text_split(arena, layout->keys, ' ');
	struct strings values = text_split(arena, fields, layout->separator);
	struct text record = { 0 };

	if (keys.count != values.count)
		return NULL;
	text_add(arena, &record, "%s", layout->kind);
	for (size_t i = 0; i < keys.count; i++)
		text_add(arena, &record, " %s=%s", keys.at[i],
			 record_escape(arena, values.at[i], ""));
	return record.at;
}

int store_convert_format1(struct arena *arena, const char *name, struct strings *lines)
{
	FOR_EACH (line, lines) {
		const struct layout *layout = layouts, *end = layouts + LENGTH(layouts);

		while (layout < end &&
		       !(text_is(layout->file, name) && text_after(*line, layout->start)))
			layout++;
		if (layout == end ||
		    !(*line = convert(arena, layout, text_after(*line, layout->start))))
			return -1;
	}
	return 0;
}
