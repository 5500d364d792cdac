/* SPDX-License-Identifier: MIT */
#include "cli/ping/ports.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

const char *ports_pack(struct arena *arena, const struct ports *pool)
{
	struct text packed = { 0 };

	FOR_EACH (port, pool)
		text_add_item(arena, &packed, ",",
			      text_format(arena, "%s/%" PRIx64 "/%g", (*port)->name,
					  (*port)->subnet_prefix, (*port)->rate));
	return text_string(&packed);
}

struct pool_ports ports_unpack(struct arena *arena, const char *packed)
{
	struct strings entries = text_split(arena, packed ? packed : "", ',');
	struct pool_ports pool = { 0 };

	FOR_EACH (entry, &entries) {
		struct strings parts = text_split(arena, *entry, '/');

		if (parts.count == 3)
			PUSH(arena, &pool,
			     ((struct pool_port){ .name = parts.at[0],
						  .plane = parts.at[1],
						  .rate = strtof(parts.at[2], NULL) }));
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

struct pool_ports ports_schedule(struct arena *arena, const struct pool_ports *pools, int size,
				 int rank)
{
	struct strings planes = planes_of(arena, pools, size);
	struct pool_ports schedule = { 0 };

	FOR_EACH (plane, &planes) {
		struct pool_ports own = on_plane(arena, &pools[rank], *plane);
		size_t passes = 1;

		for (int other = 0; other < size; other++) {
			size_t count = on_plane(arena, &pools[other], *plane).count;

			passes = MAX(passes, count);
		}
		for (size_t pass = 0; pass < passes; pass++)
			PUSH(arena, &schedule,
			     own.count ? own.at[pass % own.count] : (struct pool_port){ 0 });
	}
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
