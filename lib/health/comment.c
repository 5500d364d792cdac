/* SPDX-License-Identifier: MIT */
#include "lib/health/comment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/health/baseline_tag.h"
#include "lib/model/pool.h"

enum {
	LISTED_MAX = 3,
	SUBJECT_MAX = 40,
	READ_MAX = 16 /* findings that a reader takes */
};

const char *const wait_names[] = { "", "repair", "time", "administrator", NULL };

static const struct field comment_fields[] = {
	FIELD(struct comment, firmware), FIELD(struct comment, leaves),
	FIELD(struct comment, cable),	 FIELD(struct comment, critical),
	FIELD(struct comment, more),	 WORD_FIELD(struct comment, waits, wait_names),
	FIELD(struct comment, capped),	 FIELD(struct comment, reporting),
	FIELD(struct comment, date),	 { 0 },
};

static int compare_versions(const void *a, const void *b)
{
	return text_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

static const char *firmware_of(struct arena *arena, const struct node *node)
{
	struct strings versions = { 0 };

	FOR_EACH (port, &node->ports) {
		const char *version =
			text_slice(arena, port->firmware, strcspn(port->firmware, " "));

		if (*version && port_is_active_candidate(port) && !strings_have(&versions, version))
			PUSH(arena, &versions, version);
	}
	SORT(&versions, compare_versions);
	return text_join(arena, &versions, ",");
}

static int compare_places(const void *a, const void *b)
{
	return pool_compare_places(*(const struct port *const *)a, *(const struct port *const *)b);
}

static const char *leaves_of(struct arena *arena, const struct config *config,
			     const struct node *node)
{
	struct ports pool = pool_of(arena, config, node).ports;
	struct text leaves = { 0 };
	bool any_known = false;

	SORT(&pool, compare_places);
	FOR_EACH (port, &pool) {
		uint64_t guid = (*port)->cable.switch_guid;
		uint32_t hash = text_hash(text_format(arena, "%016" PRIx64, guid));

		if (!port_is_link(node, *port))
			continue;
		any_known |= guid != 0;
		text_add_item(arena, &leaves, ".",
			      guid ? text_format(arena, "%06x", (hash ^ hash >> 24) & 0xffffff)
				   : "-");
	}
	return any_known ? leaves.at : NULL;
}

/* A bad ib.conf is listed whatever else is wrong, as it puts the rest in doubt. */
static void list_findings(struct arena *arena, const struct findings *findings,
			  enum severity severity, struct comment *comment)
{
	FOR_EACH (finding, findings) {
		if (finding->severity != severity)
			continue;
		if (comment->findings.count >= LISTED_MAX &&
		    finding->id != FINDING_CONFIG_INVALID) {
			comment->more++;
			continue;
		}
		PUSH(arena, &comment->findings,
		     ((struct listed_finding){ finding_name(finding->id),
					       text_slice(arena, finding->subject,
							  strnlen(finding->subject, SUBJECT_MAX)),
					       severity }));
		comment->critical += severity == SEVERITY_CRITICAL;
	}
}

struct comment comment_of(struct arena *arena, const struct config *config,
			  const struct verdict *verdict, bool is_unsaved)
{
	const struct baseline *baseline = &verdict->history.baseline;
	const struct node *node = verdict->reading->node;
	struct findings findings = { .at = verdict->findings.at, .count = verdict->findings.count };

	if (is_unsaved)
		finding_add(arena, &findings, SEVERITY_WARNING, FINDING_PROBE_FAILED, "StateDir",
			    "nothing can be saved there");

	struct comment comment = { .kind = COMMENT_OURS,
				   .status = findings_worst(&findings),
				   .tag = baseline_tag(arena, baseline),
				   .firmware = firmware_of(arena, node),
				   .leaves = leaves_of(arena, config, node) };

	list_findings(arena, &findings, SEVERITY_CRITICAL, &comment);
	list_findings(arena, &findings, SEVERITY_WARNING, &comment);
	if (comment.findings.count && config->fabric) {
		struct cable cable = baseline_cable(baseline, node, comment.findings.at[0].subject);

		comment.cable = cable_text(arena, &cable);
	}
	comment.shortfall = shortfall_of(arena, verdict, &comment.tag);
	comment.reporting = comment.status == SEVERITY_CRITICAL && config->action == ACTION_REPORT;
	return comment;
}

const char *comment_format(struct arena *arena, const struct comment *comment)
{
	struct text line = { 0 }, more = { 0 };

	text_add(arena, &line, REASON_PREFIX "%s", severity_status(comment->status));
	FOR_EACH (finding, &comment->findings)
		text_add(arena, &line, "%s %s %s", finding > comment->findings.at ? "," : "",
			 finding->id, record_escape(arena, finding->subject, ",[]\""));
	record_add_fields(arena, &more, shortfall_fields, &comment->shortfall);
	record_add_fields(arena, &more, comment_fields, comment);
	return tag_append(arena, line.at, &comment->tag, text_string(&more));
}

/* " ID SUBJECT, ID SUBJECT" */
static int read_findings(struct arena *arena, const char *list, struct comment *comment)
{
	while (*list && comment->findings.count < READ_MAX) {
		size_t id =
			*list == ' ' ? strspn(++list, "abcdefghijklmnopqrstuvwxyz0123456789-") : 0;

		if (!id || list[id] != ' ')
			return -1;

		size_t subject = strcspn(list + id + 1, ",");
		bool critical = comment->findings.count < (size_t)comment->critical;
		PUSH(arena, &comment->findings,
		     ((struct listed_finding){ text_slice(arena, list, id),
					       record_unescape(arena, list + id + 1, subject),
					       critical ? SEVERITY_CRITICAL : SEVERITY_WARNING }));
		list += id + 1 + subject;
		list += *list == ',';
	}
	return 0;
}

struct comment comment_read(struct arena *arena, const char *text)
{
	struct tagged tagged = tag_read(arena, text);
	const char *words = text_after(tagged.before, REASON_PREFIX);
	struct comment comment = { .kind = COMMENT_OURS, .tag = tagged.tag };

	if (words && tagged.version > TAG_VERSION && !*tagged.after)
		return (struct comment){ .kind = COMMENT_UNREADABLE };
	/* What somebody has added to our line, or changed in it, is theirs. */
	for (comment.status = SEVERITY_INFO; words && comment.status <= SEVERITY_CRITICAL;
	     comment.status++) {
		const char *list = text_after(words, severity_status(comment.status));

		if (list && tagged.version && !*tagged.after && !tagged.is_retyped &&
		    record_read(arena, tagged.fields, comment_fields, &comment) == 0 &&
		    record_read(arena, tagged.fields, shortfall_fields, &comment.shortfall) == 0 &&
		    read_findings(arena, list, &comment) == 0)
			return comment;
	}
	return (struct comment){ .kind = *text ? COMMENT_FOREIGN : COMMENT_NONE };
}
