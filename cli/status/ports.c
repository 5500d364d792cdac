/* SPDX-License-Identifier: MIT */
/* A node's faulty ports: from its comment's list, or else from its findings and reason. */
#include "cli/status/cluster.h"

static struct faulty_port *port_named(const struct member *member, const char *subject)
{
	FOR_EACH (port, &member->ports)
		if (text_is(port->finding.subject, subject))
			return port;
	return NULL;
}

/* NULL if the finding is about no port. */
static struct faulty_port *find_or_add(struct arena *arena, struct member *member,
				       struct listed_finding finding)
{
	enum finding_id id = finding_named(finding.id);

	if (finding.id && !finding_names_port(id, finding.subject))
		return NULL;
	finding.subject = clipped(arena, finding.subject);
	if (!port_named(member, finding.subject))
		PUSH(arena, &member->ports,
		     ((struct faulty_port){ finding,
					    .pci = finding_kinds[id].subject == SUBJECT_CARD
							   ? finding.subject
							   : NULL }));
	return port_named(member, finding.subject);
}

static void take_cable(struct arena *arena, const char *cable, struct faulty_port *port)
{
	const char *name = cable_text_switch(arena, cable, &port->switch_port);

	port->switch_name = name ? name : port->switch_name;
}

/* The reason names its other ports, but not their findings. */
static void take_reason(struct arena *arena, const struct reason *reason, struct member *member)
{
	struct listed_finding finding = { finding_name(reason->id), reason->subject,
					  SEVERITY_CRITICAL };
	struct faulty_port *port = find_or_add(arena, member, finding);

	if (port && !text_is(port->finding.id, finding.id))
		port->since = 0;
	if (port) {
		port->finding.id = finding.id;
		port->finding.severity = SEVERITY_CRITICAL;
		take_cable(arena, member->cable, port);
	}
	FOR_EACH (subject, &reason->subjects)
		if (!text_is(*subject, reason->subject) && member->ports.count < FAULTY_PORTS_MAX)
			find_or_add(arena, member,
				    (struct listed_finding){ NULL, *subject, SEVERITY_CRITICAL });
}

void member_list_ports(struct arena *arena, struct member *member, const struct comment *comment,
		       const struct reason *reason, bool reason_is_newer)
{
	member->ports = comment->ports;
	FOR_EACH (port, &member->ports) {
		const char **texts[] = { &port->finding.id, &port->finding.subject, &port->pci,
					 &port->slot, &port->switch_name };

		for (size_t i = 0; i < LENGTH(texts); i++)
			*texts[i] = clipped(arena, *texts[i]);
	}
	for (size_t i = 0; !comment->ports.count && i < comment->findings.count; i++) {
		struct faulty_port *port = find_or_add(arena, member, comment->findings.at[i]);

		if (port && i == 0)
			take_cable(arena, clipped(arena, comment->cable), port);
	}
	if (reason_is_newer)
		take_reason(arena, reason, member);

	/* After a reboot, only the time of the drain tells when a fault began. */
	int64_t drained = member->slurm.reason_time;
	FOR_EACH (port, &member->ports)
		if (drained && (!port->since || port->since > drained) &&
		    port->finding.severity == SEVERITY_CRITICAL &&
		    strings_have(&reason->subjects, port->finding.subject))
			port->since = drained;
}
