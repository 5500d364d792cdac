/* SPDX-License-Identifier: MIT */
#include "cli/ping/ports.h"

#include <inttypes.h>
#include <stdlib.h>

const char *ports_pack(struct arena *arena, const struct ports *pool)
{
	struct text packed = { 0 };

	FOR_EACH (port, pool) {
		const char *address = (*port)->pci.address;

		text_add_item(
			arena, &packed, ",",
			text_format(arena, "%s/%" PRIx64 "/%s%s/%g", (*port)->name,
				    (*port)->subnet_prefix, address,
				    *address ? text_format(arena, ":%d", (*port)->number) : "",
				    (*port)->rate));
	}
	return text_string(&packed);
}

struct pool_ports ports_unpack(struct arena *arena, const char *packed)
{
	struct strings entries = text_split(arena, packed ? packed : "", ',');
	struct pool_ports pool = { 0 };

	FOR_EACH (entry, &entries) {
		struct strings parts = text_split(arena, *entry, '/');

		if (parts.count == 4)
			PUSH(arena, &pool,
			     ((struct pool_port){ .name = parts.at[0],
						  .plane = parts.at[1],
						  .slot = parts.at[2],
						  .rate = strtof(parts.at[3], NULL) }));
	}
	return pool;
}

/* NULL stands for every plane. */
static struct pool_ports on_plane(struct arena *arena, const struct pool_ports *pool,
				  const char *plane)
{
	struct pool_ports found = { 0 };

	FOR_EACH (port, pool)
		if (!plane || text_is(port->plane, plane))
			PUSH(arena, &found, *port);
	return found;
}

/* If no plane has every node, some would never meet and so never fail: then all count as one. */
static struct strings planes_of(struct arena *arena, const struct pool_ports *pools, int size)
{
	struct strings planes = { 0 }, as_one = { 0 };

	for (int rank = 0; rank < size; rank++)
		FOR_EACH (port, &pools[rank])
			if (!strings_have(&planes, port->plane))
				PUSH(arena, &planes, port->plane);
	FOR_EACH (plane, &planes) {
		bool has_all = true;

		for (int rank = 0; rank < size && has_all; rank++)
			has_all = !pools[rank].count || on_plane(arena, &pools[rank], *plane).count;
		if (has_all)
			return planes;
	}
	PUSH(arena, &as_one, NULL);
	return as_one;
}

struct pool_ports ports_rails(struct arena *arena, const struct pool_ports *pools, int size)
{
	struct strings planes = planes_of(arena, pools, size);
	struct pool_ports rails = { 0 };

	FOR_EACH (plane, &planes) {
		struct pool_ports most = { 0 };

		for (int rank = 0; rank < size; rank++) {
			struct pool_ports own = on_plane(arena, &pools[rank], *plane);

			most = own.count > most.count ? own : most;
		}
		FOR_EACH (port, &most) {
			port->plane = *plane;
			PUSH(arena, &rails, *port);
		}
	}
	return rails;
}

enum match {
	BY_SLOT,
	BY_NAME, /* only in a pool that lacks a port: unlike nodes use the same names differently */
	BY_ORDER,
};

static bool fits(const struct pool_port *port, const struct pool_port *rail, enum match match)
{
	if (rail->plane && !text_is(port->plane, rail->plane))
		return false;
	if (match == BY_SLOT)
		return *port->slot && text_is(port->slot, rail->slot);
	return match == BY_ORDER || text_is(port->name, rail->name);
}

const struct pool_port **ports_on_rails(struct arena *arena, const struct pool_ports *pool,
					const struct pool_ports *rails)
{
	const struct pool_port **placed = arena_alloc(arena, rails->count, sizeof(void *));
	bool *has_rail = arena_alloc(arena, pool->count, sizeof(bool));

	for (enum match match = BY_SLOT; match <= BY_ORDER; match++) {
		if (match == BY_NAME && pool->count == rails->count)
			continue;
		for (size_t i = 0; i < pool->count; i++)
			for (size_t rail = 0; rail < rails->count && !has_rail[i]; rail++)
				if (!placed[rail] && fits(&pool->at[i], &rails->at[rail], match)) {
					placed[rail] = &pool->at[i];
					has_rail[i] = true;
				}
	}
	return placed;
}

struct pool_ports ports_schedule(struct arena *arena, const struct pool_ports *pools, int size,
				 int rank)
{
	struct pool_ports rails = ports_rails(arena, pools, size), schedule = { 0 };
	const struct pool_port **placed = ports_on_rails(arena, &pools[rank], &rails);

	for (size_t rail = 0; rail < rails.count; rail++) {
		struct pool_ports own = on_plane(arena, &pools[rank], rails.at[rail].plane);
		struct pool_port spare =
			own.count ? own.at[rail % own.count] : (struct pool_port){ 0 };

		PUSH(arena, &schedule, placed[rail] ? *placed[rail] : spare);
	}
	if (!schedule.count)
		PUSH(arena, &schedule, (struct pool_port){ 0 });
	return schedule;
}

const char *cables_pack(struct arena *arena, const struct saved_fabric *fabric)
{
	struct text packed = { 0 };

	FOR_EACH (saved, &fabric->cables)
		if (saved->cable.switch_guid)
			text_add_item(arena, &packed, "\t",
				      text_format(arena, "%s to %s",
						  text_printable(arena, saved->port),
						  cable_text(arena, &saved->cable)));
	return text_string(&packed);
}

const char *cables_of(struct arena *arena, const char *packed, const struct strings *names,
		      const char *separator)
{
	struct strings cables = text_split(arena, packed ? packed : "", '\t');
	struct text named = { 0 };

	FOR_EACH (cable, &cables)
		if (strings_have(names, text_slice(arena, *cable, strcspn(*cable, " "))))
			text_add_item(arena, &named, separator, *cable);
	return text_string(&named);
}

const char *ports_down(struct sysroot *root, const struct strings *names)
{
	struct text down = { 0 };

	FOR_EACH (name, names) {
		struct strings parts = text_split(root->arena, *name, ':');
		const char *state = sysroot_text(root, "sys/class/infiniband/%s/ports/%s/state",
						 parts.at[0], parts.at[parts.count - 1]);

		if (state && !strstr(state, "ACTIVE"))
			text_add_item(root->arena, &down, ",", *name);
	}
	return down.at;
}
