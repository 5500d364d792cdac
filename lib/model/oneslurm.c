/* SPDX-License-Identifier: MIT */
#include "lib/model/oneslurm.h"

#include <ctype.h>
#include <strings.h>

#include "lib/base/text.h"

/* If the line starts an entry, export NAME="..., returns where its value begins. */
static const char *value_start(const char *line)
{
	const char *name = text_after(line, "export "), *at = name;

	if (!name)
		return NULL;
	while (isalnum((unsigned char)*at) || *at == '_')
		at++;
	return at > name ? text_after(at, "=\"") : NULL;
}

static const char *next_entry(const char *at)
{
	do {
		at = strchrnul(at, '\n');
		at += *at != '\0';
	} while (*at && !value_start(at));
	return at;
}

static const char *trimmed(struct arena *arena, const char *start, const char *end)
{
	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	return text_slice(arena, start, (size_t)(end - start));
}

/* Values have no escaping, so one ends at the last quote before the next entry. The last wins. */
struct oneslurm oneslurm_parse(struct arena *arena, const char *text)
{
	struct oneslurm result = { .subnet = "" };

	for (const char *entry = text, *next; *entry; entry = next) {
		const char *start = value_start(entry);

		next = next_entry(entry);
		const char *end = start ? memrchr(start, '"', (size_t)(next - start)) : NULL;
		if (!end)
			continue;
		if (text_after(entry, "export " ONESLURM_ENABLE "=")) {
			const char *value = text_slice(arena, start, (size_t)(end - start));

			result.infiniband = strcasecmp(value, "yes") == 0 || text_is(value, "1");
		} else if (text_after(entry, "export " ONESLURM_SUBNET "=")) {
			result.subnet = trimmed(arena, start, end);
		}
	}
	return result;
}
