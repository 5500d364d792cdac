/* SPDX-License-Identifier: MIT */
#include "lib/health/reason.h"

#include "lib/health/baseline_tag.h"

#define ALSO_LOST " (also lost: "

enum {
	ACCOUNTING_BYTES = 255 /* slurmdbd keeps no more of a reason */
};

static const char *const repeat_words[] = {
	[NO_REPEAT] = "",
	[THIRD_IN_A_DAY] = " (third drain within a day: resume it by hand)",
	[SECOND_IN_A_WEEK] = " (second time in seven days: resume it by hand)",
};

const struct field shortfall_fields[] = { FIELD(struct shortfall, has),
					  FIELD(struct shortfall, slow_pcie),
					  { 0 } };

static const struct field reason_fields[] = {
	FIELD(struct reason, faults),
	FIELD(struct reason, others),
	FIELD(struct reason, pcie),
	{ 0 },
};

struct shortfall shortfall_of(struct arena *arena, const struct verdict *verdict,
			      const struct tag *tag)
{
	struct shape shape = shape_of(arena, verdict->reading->node), slow = { 0 };
	const char *has = shape_format(arena, &shape);

	FOR_EACH (finding, &verdict->found)
		if (finding->id == FINDING_PCIE_SLOW && finding->severity == SEVERITY_CRITICAL &&
		    !finding->is_demanded)
			PUSH(arena, &slow, finding->level);
	return (struct shortfall){ verdict->reading->was_read && !text_is(has, tag->shape) ? has
											   : NULL,
				   slow.count ? shape_format(arena, &slow) : NULL };
}

/* The remedy is shortened, so that the cable stands in what slurmdbd keeps. */
static const char *words_of(struct arena *arena, const struct finding *fault)
{
	char *words = text_format(arena, REASON_PREFIX "%s", finding_line(arena, fault));
	char *cable = strstr(words, CABLE_TO), *end = cable;

	while (cable && (size_t)(end - words) + strlen(cable) > ACCOUNTING_BYTES) {
		char *earlier = memrchr(words, ';', (size_t)(end - words));

		earlier = earlier ? earlier : memrchr(words, ' ', (size_t)(end - words));
		if (!earlier || earlier < strstr(words + strlen(REASON_PREFIX), ": ") + 2)
			break;
		end = earlier;
	}
	if (cable)
		memmove(end, cable, strlen(cable) + 1);
	/* A device's name must not pass for the tag. */
	for (char *at = words; (at = strstr(at, " [v"));)
		*++at = '(';
	return words;
}

static const char *assemble(struct arena *arena, const char *words, const struct reason *reason)
{
	struct text more = { 0 };

	if (!reason->has_tag)
		return words;
	record_add_fields(arena, &more, shortfall_fields, &reason->shortfall);
	record_add_fields(arena, &more, reason_fields, reason);
	return tag_append(arena, words, &reason->tag, text_string(&more));
}

/* After a reboot, a node with no disk finds its lost ports only as a smaller shape. */
static const char *faults_of(struct arena *arena, const struct verdict *verdict)
{
	const struct baseline *baseline = &verdict->history.baseline;
	struct waivers faults = { 0 }, losses = baseline->waivers;

	FOR_EACH (finding, &verdict->findings) {
		if (finding->severity != SEVERITY_CRITICAL || finding->is_demanded ||
		    (finding_kinds[finding->id].traits & WEAR))
			continue;
		waivers_add(arena, &faults, waiver_of(finding, 0));
		waivers_add(arena, &losses, waiver_of(finding, 0));
	}

	double total = baseline_total_after(arena, baseline, &losses);
	if (total > 0 && total != baseline_total_after(arena, baseline, &baseline->waivers))
		waivers_add(arena, &faults, (struct waiver){ SHAPE_KEY, .level = total });
	return waivers_format(arena, &faults);
}

const char *reason_format(struct arena *arena, const struct verdict *verdict,
			  const struct finding *fault, enum repeat repeat)
{
	struct reason reason = { .has_tag = true,
				 .tag = baseline_tag(arena, &verdict->history.baseline) };
	bool is_pcie = fault->id == FINDING_PCIE_NARROW || fault->id == FINDING_PCIE_SLOW;
	struct strings lost = { 0 }, others = { 0 };

	FOR_EACH (finding, &verdict->findings) {
		bool is_lost = finding->is_loss && text_is(waiver_kind(finding->id), "link");

		if (finding->severity == SEVERITY_CRITICAL && finding->port_id &&
		    !text_is(finding->subject, fault->subject) &&
		    !strings_have(&lost, finding->subject) &&
		    !strings_have(&others, finding->subject))
			PUSH(arena, is_lost ? &lost : &others, finding->subject);
	}
	reason.shortfall = shortfall_of(arena, verdict, &reason.tag);
	reason.faults = faults_of(arena, verdict);
	reason.others = text_join(arena, &others, ",");
	reason.pcie = is_pcie ? fault->level : 0;

	const char *also =
		lost.count ? text_format(arena, ALSO_LOST "%s)", text_join(arena, &lost, ",")) : "";
	return assemble(
		arena,
		text_format(arena, "%s%s%s", words_of(arena, fault), also, repeat_words[repeat]),
		&reason);
}

const char *reason_reword(struct arena *arena, const struct reason *reason, enum repeat repeat)
{
	return assemble(arena,
			text_format(arena, REASON_PREFIX "%s %s: %s%s", finding_name(reason->id),
				    reason->subject, reason->message, repeat_words[repeat]),
			reason);
}

/* Takes the words on a repeat off the message. Returns the message without the other ports too. */
static const char *read_phrases(struct arena *arena, struct reason *reason)
{
	size_t length = strlen(reason->message);

	for (enum repeat repeat = THIRD_IN_A_DAY; repeat < LENGTH(repeat_words); repeat++) {
		const char *at = strstr(reason->message, repeat_words[repeat]);

		if (at && !at[strlen(repeat_words[repeat])]) {
			reason->repeat = repeat;
			length = (size_t)(at - reason->message);
		}
	}
	reason->message = text_slice(arena, reason->message, length);

	const char *also = strstr(reason->message, ALSO_LOST),
		   *list = also ? also + strlen(ALSO_LOST) : "";
	size_t list_length = strcspn(list, ")");
	reason->lost = text_list(arena, text_slice(arena, list, list_length));
	reason->subjects =
		text_list(arena, text_format(arena, "%s,%.*s,%s", reason->subject, (int)list_length,
					     list, reason->others ? reason->others : ""));
	return also && text_is(list + list_length, ")")
		       ? text_slice(arena, reason->message, (size_t)(also - reason->message))
		       : reason->message;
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

/* "slurm-ib: ID SUBJECT: MESSAGE" */
static struct reason read_words(struct arena *arena, const char *words)
{
	const char *line = text_after(words, REASON_PREFIX);
	const char *space = line ? strchr(line, ' ') : NULL;
	const char *end = line ? strstr(line, ": ") : NULL;

	if (!end || space + 1 >= end)
		return (struct reason){ 0 };

	enum finding_id id = finding_named(text_slice(arena, line, (size_t)(space - line)));
	if (!(finding_kinds[id].traits & ABOUT_HEALTH))
		return (struct reason){ 0 };
	return (struct reason){ id, text_slice(arena, space + 1, (size_t)(end - space - 1)),
				.message = end + 2 };
}

struct reason reason_read(struct arena *arena, const char *text)
{
	struct tagged tagged = tag_read(arena, text);
	const char *words = tagged.is_retyped ? "" : tagged.before;
	struct reason reason = read_words(arena, words);

	reason.has_tag = tagged.version && text_after(words, REASON_PREFIX);
	if (!reason.id)
		return reason;
	reason.tag = tagged.tag;
	reason.lists_faults = tagged.has_sum;
	reason.has_note = is_note(tagged.after);
	record_read(arena, tagged.fields, reason_fields, &reason);
	record_read(arena, tagged.fields, shortfall_fields, &reason.shortfall);

	const char *message = read_phrases(arena, &reason);
	reason.old = old_reason_read(arena, message, reason.has_tag);
	return reason.has_tag || reason.old.is_as_written ? reason : (struct reason){ 0 };
}

struct reason reason_read_accounted(struct arena *arena, const char *text)
{
	struct tagged tagged = tag_read(arena, text);

	/* One that was cut, maybe within a character of four bytes, has lost its tag. */
	if (tagged.version || strlen(text) > ACCOUNTING_BYTES - 4)
		return read_words(arena, tagged.is_retyped ? "" : tagged.before);
	return reason_read(arena, text);
}

const char *reason_cable(struct arena *arena, const struct reason *reason)
{
	const char *cable = strstr(reason->message, CABLE_TO);

	if (!cable)
		return NULL;
	cable += strlen(CABLE_TO);

	/* A switch's name has no bracket: see cable_switch. */
	size_t length = strcspn(cable, "([");
	while (length && cable[length - 1] == ' ')
		length--;
	return text_slice(arena, cable, length);
}
