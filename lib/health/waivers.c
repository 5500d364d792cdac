/* SPDX-License-Identifier: MIT */
#include "lib/health/waivers.h"

#include <inttypes.h>

#include "lib/base/number.h"
#include "lib/health/tag.h"

enum {
	WAIVERS_IN_A_TAG = 32
};

const char *waiver_port_id(struct arena *arena, uint64_t guid, const char *pci, int number)
{
	return guid ? text_format(arena, "%016" PRIx64 ":%d", guid, number)
		    : text_format(arena, "%s:%d", pci, number);
}

const char *waiver_kind(enum finding_id id)
{
	if (id == FINDING_PORT_MISSING || id == FINDING_PORT_DOWN || id == FINDING_PORT_INIT ||
	    id == FINDING_HCA_NO_DRIVER)
		return "link";
	return id == FINDING_RATE_LOW ? "rate" : finding_name(id);
}

const char *waiver_key(struct arena *arena, enum finding_id id, const char *what)
{
	return text_format(arena, "%s/%s", waiver_kind(id), what);
}

struct waiver waiver_of(const struct finding *finding, int64_t time)
{
	return (struct waiver){ finding->key, finding->level, finding_name(finding->id),
				finding->subject, .since = time };
}

static bool is_digest(const char *key)
{
	return strlen(key) == DIGEST_LENGTH;
}

bool waiver_has_key(struct arena *arena, const struct waiver *waiver, const char *key)
{
	return text_is(waiver->key,
		       is_digest(waiver->key) && !is_digest(key) ? tag_digest(arena, key) : key);
}

const struct waiver *waivers_find(struct arena *arena, const struct waivers *waivers,
				  const char *key)
{
	FOR_EACH (waiver, waivers)
		if (waiver_has_key(arena, waiver, key))
			return waiver;
	return NULL;
}

void waivers_add(struct arena *arena, struct waivers *waivers, struct waiver waiver)
{
	struct waivers all = { 0 };

	FOR_EACH (old, waivers)
		if (!waiver_has_key(arena, old, waiver.key))
			PUSH(arena, &all, *old);
	PUSH(arena, &all, waiver);
	*waivers = all;
}

const char *waivers_format(struct arena *arena, const struct waivers *waivers)
{
	struct text text = { 0 };

	FOR_EACH (waiver, waivers)
		if (waiver - waivers->at < WAIVERS_IN_A_TAG)
			text_add(arena, &text, "%s%s@%g", text.length ? "," : "",
				 is_digest(waiver->key) ? waiver->key
							: tag_digest(arena, waiver->key),
				 waiver->level);
	return text.at;
}

struct waivers waivers_parse(struct arena *arena, const char *text)
{
	struct strings entries = text_list(arena, text ? text : "");
	struct waivers waivers = { 0 };

	FOR_EACH (entry, &entries) {
		struct waiver waiver = { text_slice(arena, *entry, strcspn(*entry, "@")), .id = "",
					 .subject = "" };
		const char *level = strchr(*entry, '@');

		if (level && is_digest(waiver.key) && waivers.count < WAIVERS_IN_A_TAG &&
		    number_scan_decimal(&(const char *){ level + 1 }, &waiver.level) == 0 &&
		    waiver.level < 1e6)
			PUSH(arena, &waivers, waiver);
	}
	return waivers;
}
