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
	FIELD(struct comment, firmware),
	FIELD(struct comment, leaves),
	FIELD(struct comment, cable),
	FIELD(struct comment, critical),
	FIELD(struct comment, more),
	WORD_FIELD(struct comment, waits, wait_names),
	FIELD(struct comment, capped),
	FIELD(struct comment, reporting),
	FIELD(struct comment, date),
	FIELD(struct comment, recorded_since),
	{ 0 },
};

/* The key "ports": these columns with commas between, and a semicolon before the next port. */
enum {
	COLUMN_SUBJECT,
	COLUMN_ID,
	COLUMN_SEVERITY,
	COLUMN_PCI,
	COLUMN_SLOT,
	COLUMN_SWITCH,
	COLUMN_SWITCH_PORT,
	COLUMN_SINCE,
	COLUMNS
};

struct ports_key {
	const char *ports;
};

static const struct field ports_fields[] = { FIELD(struct ports_key, ports), { 0 } };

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

static struct listed_finding listed(struct arena *arena, const struct finding *finding)
{
	return (struct listed_finding){ finding_name(finding->id),
					text_slice(arena, finding->subject,
						   strnlen(finding->subject, SUBJECT_MAX)),
					finding->severity };
}

/* A bad ib.conf and an unwritten record are always listed, as they put the rest in doubt. */
static void list_findings(struct arena *arena, const struct findings *findings,
			  enum severity severity, struct comment *comment)
{
	FOR_EACH (finding, findings) {
		if (finding->severity != severity)
			continue;
		if (comment->findings.count >= LISTED_MAX &&
		    finding->id != FINDING_CONFIG_INVALID &&
		    finding->id != FINDING_RECORD_UNWRITTEN) {
			comment->more++;
			continue;
		}
		PUSH(arena, &comment->findings, listed(arena, finding));
		comment->critical += severity == SEVERITY_CRITICAL;
	}
}

bool finding_names_port(enum finding_id id, const char *subject)
{
	enum subject_kind kind = finding_kinds[id].subject;

	return id && (kind == SUBJECT_PORT || kind == SUBJECT_CARD) && !text_is(subject, "node") &&
	       !text_is(subject, "Devices");
}

static struct faulty_port locate(struct arena *arena, const struct config *config,
				 const struct verdict *verdict, const struct finding *finding)
{
	const struct node *node = verdict->reading->node;
	const struct known_port *known =
		baseline_of_finding(arena, &verdict->history.baseline, finding);
	const struct port *port = node_port(node, finding->subject);
	struct cable cable = known ? known_cable(known) : port ? port->cable : (struct cable){ 0 };
	struct faulty_port faulty = { listed(arena, finding), .since = finding->since,
				      .pci = known  ? known->pci
					     : port ? port->pci.address
						    : "" };

	FOR_EACH (function, &node->driverless)
		if (text_is(function->address, finding->subject))
			faulty.pci = function->address;
	faulty.slot = known && known->slot ? known->slot : node_slot(arena, node, faulty.pci);
	if (config->fabric && cable.switch_guid) {
		faulty.switch_name = cable_switch(arena, &cable);
		faulty.switch_port = cable.switch_port;
	}
	return faulty;
}

static void list_ports(struct arena *arena, const struct config *config,
		       const struct verdict *verdict, enum severity severity,
		       struct faulty_ports *ports)
{
	FOR_EACH (finding, &verdict->findings) {
		if (finding->severity != severity || ports->count >= FAULTY_PORTS_MAX ||
		    !finding_names_port(finding->id, finding->subject))
			continue;

		struct faulty_port port = locate(arena, config, verdict, finding);
		bool is_listed = false;
		/* A card that is gone may have left its name to another. */
		FOR_EACH (other, ports)
			is_listed |= text_is(other->finding.subject, port.finding.subject) &&
				     text_is(other->pci, port.pci);
		if (!is_listed)
			PUSH(arena, ports, port);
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
	list_ports(arena, config, verdict, SEVERITY_CRITICAL, &comment.ports);
	list_ports(arena, config, verdict, SEVERITY_WARNING, &comment.ports);
	/* With no state each check is the first, and its date would make a new comment. */
	FOR_EACH (port, &comment.ports)
		port->since = is_unsaved ? 0 : port->since;
	if (comment.findings.count && config->fabric) {
		struct cable cable = baseline_cable(baseline, node, comment.findings.at[0].subject);

		comment.cable = cable_text(arena, &cable);
	}
	comment.shortfall = shortfall_of(arena, verdict, &comment.tag);
	comment.reporting = comment.status == SEVERITY_CRITICAL && config->action == ACTION_REPORT;
	return comment;
}

static const char *format_ports(struct arena *arena, const struct faulty_ports *ports)
{
	struct text text = { 0 };

	FOR_EACH (port, ports) {
		const char *columns[COLUMNS] = {
			[COLUMN_SUBJECT] = port->finding.subject,
			[COLUMN_ID] = port->finding.id,
			[COLUMN_SEVERITY] = port->finding.severity == SEVERITY_CRITICAL ? "c" : "w",
			[COLUMN_PCI] = port->pci,
			[COLUMN_SLOT] = port->slot,
			[COLUMN_SWITCH] = port->switch_name,
			[COLUMN_SWITCH_PORT] = port->switch_port
						       ? text_format(arena, "%d", port->switch_port)
						       : NULL,
			[COLUMN_SINCE] =
				port->since ? text_format(arena, "%" PRId64, port->since) : NULL,
		};

		for (int i = 0; i < COLUMNS; i++)
			text_add_item(arena, &text, i ? "," : ";",
				      columns[i] ? record_escape(arena, columns[i], ",;\"") : "");
	}
	return text.at;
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
	record_add_fields(arena, &more, ports_fields,
			  &(struct ports_key){ format_ports(arena, &comment->ports) });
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

/* A damaged entry is skipped, and so are the columns that a later release adds. */
static struct faulty_ports read_ports(struct arena *arena, const char *fields)
{
	struct faulty_ports ports = { 0 };
	struct ports_key key = { 0 };

	if (!strstr(fields, "ports=") || record_read(arena, fields, ports_fields, &key) ||
	    !key.ports)
		return ports;

	struct strings entries = text_split(arena, key.ports, ';');
	FOR_EACH (entry, &entries) {
		struct strings columns = text_split(arena, *entry, ',');
		const char **at = columns.at;
		uint64_t since;

		FOR_EACH (column, &columns)
			*column =
				**column ? record_unescape(arena, *column, strlen(*column)) : NULL;
		if (columns.count < COLUMNS || !at[COLUMN_SUBJECT] || !at[COLUMN_ID] ||
		    ports.count >= FAULTY_PORTS_MAX)
			continue;

		struct faulty_port port = { { at[COLUMN_ID], at[COLUMN_SUBJECT],
					      text_is(at[COLUMN_SEVERITY], "c")
						      ? SEVERITY_CRITICAL
						      : SEVERITY_WARNING },
					    at[COLUMN_PCI],
					    at[COLUMN_SLOT],
					    .switch_name = at[COLUMN_SWITCH] };
		if (at[COLUMN_SWITCH_PORT])
			number_parse_int(at[COLUMN_SWITCH_PORT], UINT8_MAX, &port.switch_port);
		if (at[COLUMN_SINCE] && number_parse(at[COLUMN_SINCE], &since) == 0 &&
		    since <= UINT32_MAX)
			port.since = (int64_t)since;
		PUSH(arena, &ports, port);
	}
	return ports;
}

struct comment comment_read(struct arena *arena, const char *text)
{
	struct tagged tagged = tag_read(arena, text);
	const char *words = text_after(tagged.before, REASON_PREFIX);
	struct comment comment = { .kind = COMMENT_OURS,
				   .tag = tagged.tag,
				   .ports = read_ports(arena, tagged.fields) };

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

bool comment_lists(const struct comment *comment, enum finding_id id)
{
	FOR_EACH (finding, &comment->findings)
		if (text_is(finding->id, finding_name(id)))
			return true;
	return false;
}
