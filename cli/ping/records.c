/* SPDX-License-Identifier: MIT */
#include "cli/ping/records.h"

#include <sys/param.h>

/* The entries, and then lines: the ports that went down, the cables, and each set of lanes. */
struct packed {
	size_t count;
	struct entry entries[];
};

const struct card *card_of(const struct contents *offered)
{
	return offered->length >= sizeof(struct card) ? (const struct card *)offered->bytes : NULL;
}

const void *card_address(const struct contents *offered)
{
	return offered->length > sizeof(struct card)
		       ? ((const struct card *)offered->bytes)->address
		       : NULL;
}

void log_add(struct arena *arena, struct log *log, int peer, const char *lanes,
	     struct measurement measured)
{
	size_t place = 0;

	while (place < log->lanes.count && !text_is(log->lanes.at[place], lanes))
		place++;
	if (place == log->lanes.count)
		PUSH(arena, &log->lanes, lanes);
	PUSH(arena, &log->entries, ((struct entry){ peer, (int)place, measured }));
}

struct contents log_pack(struct arena *arena, const struct log *log)
{
	struct text text = { 0 };

	text_add(arena, &text, "%s\n%s", log->ports_down ? log->ports_down : "",
		 log->cables ? log->cables : "");
	FOR_EACH (lanes, &log->lanes)
		text_add(arena, &text, "\n%s", *lanes);

	size_t head = sizeof(struct packed) + log->entries.count * sizeof(struct entry);
	struct packed *packed = arena_alloc(arena, head + text.length + 1, 1);

	FOR_EACH (entry, &log->entries)
		packed->entries[packed->count++] = *entry;
	memcpy((char *)packed + head, text_string(&text), text.length);
	return (struct contents){ (char *)packed, head + text.length };
}

/* Without ports_down if there is no whole log. */
static struct log unpack(struct arena *arena, const struct contents *bytes)
{
	struct packed *packed = (struct packed *)bytes->bytes;

	if (bytes->length < sizeof(*packed) ||
	    packed->count > (bytes->length - sizeof(*packed)) / sizeof(struct entry))
		return (struct log){ 0 };

	struct strings lines = text_split(arena, (char *)(packed->entries + packed->count), '\n');
	if (lines.count < 2)
		return (struct log){ 0 };
	return (struct log){ .entries = { .at = packed->entries, .count = packed->count },
			     .ports_down = lines.at[0],
			     .cables = *lines.at[1] ? lines.at[1] : NULL,
			     .lanes = { .at = lines.at + 2, .count = lines.count - 2 } };
}

static const char *lanes_in(const struct log *log, const struct entry *entry)
{
	return entry && (size_t)entry->lanes < log->lanes.count ? log->lanes.at[entry->lanes] : "";
}

/* The lower rank led, and speaks for the pair unless its log is lost. The worse outcome counts. */
static void add_pair(struct arena *arena, struct pass *pass, const struct log *logs, int rank,
		     size_t round)
{
	const struct entry *own = &logs[rank].entries.at[round];
	int peer = own->peer;

	if (peer < 0 || peer >= pass->size)
		return;

	const struct entry *other =
		round < logs[peer].entries.count ? &logs[peer].entries.at[round] : NULL;
	struct pair pair = { .ends = { &pass->members[rank], &pass->members[peer] },
			     .ranks = { rank, peer },
			     .lanes = { lanes_in(&logs[rank], own), lanes_in(&logs[peer], other) },
			     .measured = own->measured };

	if (other)
		pair.measured.outcome = MAX(own->measured.outcome, other->measured.outcome);
	if (rank < peer || !other)
		PUSH(arena, &pass->pairs, pair);
}

struct pass logs_join(struct arena *arena, const struct contents *packed, struct member *members,
		      int size)
{
	struct log *logs = arena_alloc(arena, (size_t)size, sizeof(*logs));
	struct pass pass = { .members = members, .size = size };

	for (int rank = 0; rank < size; rank++) {
		logs[rank] = unpack(arena, &packed[rank]);
		members[rank].lost = !logs[rank].ports_down;
		members[rank].ports_down = members[rank].lost ? "" : logs[rank].ports_down;
		members[rank].cables = logs[rank].cables;
	}
	for (int rank = 0; rank < size; rank++)
		for (size_t round = 0; round < logs[rank].entries.count; round++)
			add_pair(arena, &pass, logs, rank, round);
	return pass;
}
