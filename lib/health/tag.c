/* SPDX-License-Identifier: MIT */
#include "lib/health/tag.h"

#include "lib/base/number.h"

#define TAG_START " [v"

const struct field tag_fields[] = {
	FIELD(struct tag, shape),    FIELD(struct tag, compute),
	FIELD(struct tag, cards),    FIELD(struct tag, selection),
	FIELD(struct tag, accepted), FIELD(struct tag, waivers),
	FIELD(struct tag, waived),   { 0 },
};

struct signature {
	const char *sum;
};

static const struct field signature_fields[] = { FIELD(struct signature, sum), { 0 } };

const char *tag_digest(struct arena *arena, const char *text)
{
	uint32_t hash = text_hash(text);

	return text_format(arena, "%0*x", DIGEST_LENGTH, (hash ^ hash >> 16) & 0xffff);
}

const char *tag_append(struct arena *arena, const char *words, const struct tag *tag,
		       const char *more)
{
	struct text fields = { 0 }, text = { 0 };

	record_add_fields(arena, &fields, tag_fields, tag);
	text_add(arena, &text, "%s" TAG_START "%d", words, TAG_VERSION);
	for (const char *at = text_format(arena, " %s %s", text_string(&fields), more); *at; at++)
		if (*at != ' ' || (at[1] && at[1] != ' '))
			text_add(arena, &text, *at == ']' ? "%%%02X" : "%c", *at);
	return text_format(arena, "%s sum=%s]", text.at, tag_digest(arena, words));
}

struct tagged tag_read(struct arena *arena, const char *text)
{
	struct tagged tagged = { .before = text, .fields = "", .after = "" };
	const char *start = strstr(text, TAG_START), *at = start ? start + strlen(TAG_START) : "";
	const char *end = strchr(at, ']');
	uint64_t version;

	if (!end || number_scan(&at, 10, &version) || !version || version > UINT16_MAX ||
	    !strchr(" ]", *at))
		return tagged;
	tagged.version = (int)version;
	tagged.before = text_slice(arena, text, (size_t)(start - text));
	tagged.after = end + 1 + strspn(end + 1, " ");
	if (version == TAG_VERSION)
		tagged.fields = text_slice(arena, at, (size_t)(end - at));
	if (record_read(arena, tagged.fields, tag_fields, &tagged.tag))
		tagged.tag = (struct tag){ 0 };

	struct signature signature = { 0 };
	record_read(arena, tagged.fields, signature_fields, &signature);
	tagged.has_sum = signature.sum;
	tagged.is_retyped =
		signature.sum && !text_is(signature.sum, tag_digest(arena, tagged.before));
	return tagged;
}
