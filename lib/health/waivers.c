/* SPDX-License-Identifier: MIT */
#include "lib/health/waivers.h"

#include <inttypes.h>

const char *waiver_key(struct arena *arena, const char *what, uint64_t guid, const char *pci,
		       int number)
{
	return guid ? text_format(arena, "%s/%016" PRIx64 ":%d", what, guid, number)
		    : text_format(arena, "%s/%s:%d", what, pci, number);
}

const struct waiver *waivers_find(const struct waivers *waivers, const char *key)
{
	FOR_EACH (waiver, waivers)
		if (text_is(waiver->key, key))
			return waiver;
	return NULL;
}
