/* SPDX-License-Identifier: MIT */
#include "lib/health/reason.h"

#include "lib/health/baseline_tag.h"

#define ALSO_LOST " (also lost: "
#define THIRD_DRAIN " (third drain within a day: resume it by hand)"

static const struct field reason_fields[] = { FIELD(struct reason, pcie), { 0 } };

bool verdict_has_lost(const struct verdict *verdict, const char *port)
{
	FOR_EACH (finding, &verdict->findings)
		if (finding->severity == SEVERITY_CRITICAL && text_is(finding->subject, port) &&
		    (finding->id == FINDING_PORT_MISSING || finding->id == FINDING_PORT_DOWN ||
		     finding->id == FINDING_PORT_INIT))
			return true;
	return false;
}

const char *reason_format(struct arena *arena, const struct verdict *verdict,
			  const struct finding *fault, bool held)
{
	const struct baseline *baseline = &verdict->history.baseline;
	struct tag tag = baseline_tag(arena, baseline);
	struct text others = { 0 }, more = { 0 };
	bool is_pcie = fault->id == FINDING_PCIE_NARROW || fault->id == FINDING_PCIE_SLOW;

	FOR_EACH (expected, &baseline->ports)
		if (!text_is(expected->name, fault->subject) &&
		    verdict_has_lost(verdict, expected->name))
			text_add_item(arena, &others, ",", text_printable(arena, expected->name));

	char *words =
		text_format(arena, REASON_PREFIX "%s%s%s", finding_line(arena, fault),
			    others.length ? text_format(arena, ALSO_LOST "%s)", others.at) : "",
			    held ? THIRD_DRAIN : "");
	/* A device's name must not pass for the tag. */
	for (char *at = words; (at = strstr(at, " [v"));)
		*++at = '(';
	record_add_fields(arena, &more, reason_fields,
			  &(struct reason){ .pcie = is_pcie ? fault->level : 0 });
	return text_format(arena, "%s%s", words, tag_format(arena, &tag, text_string(&more)));
}

const char *reason_without_hold(struct arena *arena, const char *text)
{
	const char *at = strstr(text, THIRD_DRAIN);

	return at ? text_format(arena, "%.*s%s", (int)(at - text), text, at + strlen(THIRD_DRAIN))
		  : text;
}

/* What follows the phrase, up to one of the characters in "ends"; "" if the phrase is absent. */
static const char *after_phrase(struct arena *arena, const char *message, const char *phrase,
				const char *ends)
{
	const char *at = strstr(message, phrase);

	return at ? text_slice(arena, at + strlen(phrase), strcspn(at + strlen(phrase), ends)) : "";
}

/* The only place that reads our own words. */
static void read_phrases(struct arena *arena, const char *message, struct reason *reason)
{
	const char *cable = strstr(message, CABLE_TO);
	const char *ours = cable ? text_slice(arena, message, (size_t)(cable - message)) : message;
	const char *rate = after_phrase(arena, ours, EARLIER_RATE, " ");
	const char *place = after_phrase(arena, ours, EARLIER_PLACE, ",");

	if (reason->id == FINDING_RATE_LOW)
		number_scan_decimal(&rate, &reason->earlier_rate);
	reason->earlier_place = text_is(place, "this node") ? "" : place;
	reason->named_by_devices = text_after(message, NAMED_BY_DEVICES);
	reason->also_lost = text_list(arena, after_phrase(arena, message, ALSO_LOST, ")"));
	reason->held = strstr(message, THIRD_DRAIN);
}

/* scontrol reboot adds its own words to a reason. */
static bool is_note(const char *after)
{
	static const char *const slurms[] = { ": reboot issued",    ": reboot requested",
					      ": reboot complete",  ": reboot timed out",
					      ": reboot cancelled", ": Not responding" };

	for (size_t i = 0; i < LENGTH(slurms);) {
		const char *rest = text_after(after, slurms[i]);

		after = rest ? rest + strspn(rest, " ") : after;
		i = rest ? 0 : i + 1;
	}
	return *after;
}

struct reason reason_read(struct arena *arena, const char *text)
{
	struct tagged tagged = tag_read(arena, text);
	const char *line = text_after(tagged.before, REASON_PREFIX);
	const char *space = line ? strchr(line, ' ') : NULL;
	const char *end = line ? strstr(line, ": ") : NULL;
	struct reason reason = { 0 };

	if (!end || space + 1 >= end)
		return reason;

	enum finding_id id = finding_named(text_slice(arena, line, (size_t)(space - line)));
	if (!(finding_kinds[id].traits & IGNORABLE))
		return reason;
	reason.id = id;
	reason.subject = text_slice(arena, space + 1, (size_t)(end - space - 1));
	reason.message = end + 2;
	reason.has_tag = tagged.version;
	reason.tag = tagged.tag;
	reason.has_note = is_note(tagged.after);
	record_read(arena, tagged.fields, reason_fields, &reason);
	read_phrases(arena, reason.message, &reason);
	return reason;
}
