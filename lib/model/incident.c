/* SPDX-License-Identifier: MIT */
#include "lib/model/incident.h"

#include <ctype.h>

#include "lib/base/hosts.h"

#define VERSION_1 INCIDENT_START "1 "

enum {
	READ_MAX = 1024
};

#define F(member) FIELD(struct incident, member)
const struct field incident_fields[] = {
	F(id),	  WORD_FIELD(struct incident, severity, severity_names),
	F(node),  F(port),
	F(cable), F(detail),
	F(after), F(at),
	F(run),	  { 0 },
};

const char *incident_escape(struct arena *arena, const char *fields)
{
	struct text text = { 0 };
	int digits_left = 0; /* of an escape */

	for (const char *at = fields; *at; at++) {
		if (!digits_left && (isupper(*at) || strchr("[]|'\"`\\", *at)))
			text_add(arena, &text, "%%%02x", *at);
		else
			text_add(arena, &text, "%c", tolower(*at));
		digits_left = *at == '%' ? 2 : digits_left - (digits_left > 0);
	}
	return text_string(&text);
}

const char *incident_format(struct arena *arena, const struct incident *incident)
{
	struct text fields = { 0 };

	record_add_fields(arena, &fields, incident_fields, incident);
	return text_format(arena, VERSION_1 "%s]", incident_escape(arena, text_string(&fields)));
}

bool incident_equals(const struct incident *a, const struct incident *b)
{
	return a->run == b->run && a->severity == b->severity && text_is(a->id, b->id) &&
	       text_is(a->node, b->node) && (a->port == b->port || text_is(a->port, b->port));
}

void incidents_read(struct arena *arena, const char *comment, struct incidents *incidents)
{
	for (const char *at = comment; (at = strstr(at, INCIDENT_START)); at++) {
		size_t length = 1 + strcspn(at + 1, "[]");
		struct incident incident = { 0 };
		bool is_new = true;

		if (!text_after(at, VERSION_1) || at[length] != ']' ||
		    incidents->count >= READ_MAX ||
		    record_read(arena, text_slice(arena, at, length), incident_fields, &incident) ||
		    !incident.id || !incident.at || !incident.node ||
		    !hosts_is_name(incident.node)) {
			incidents->has_unreadable = true;
			continue;
		}
		FOR_EACH (other, incidents)
			is_new &= !incident_equals(other, &incident);
		if (is_new)
			PUSH(arena, incidents, incident);
	}
}
