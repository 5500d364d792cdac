/* SPDX-License-Identifier: MIT */
#include "lib/health/cause.h"

#include "lib/health/judge.h"
#include "lib/ipoib.h"

#define ALSO_LOST " (also lost: "

static bool is_reported_lost(const struct checkup *checkup, const char *port)
{
	FOR_EACH (finding, &checkup->findings)
		if (finding->severity == SEVERITY_CRITICAL && text_after(finding->id, "port-") &&
		    text_is(finding->subject, port))
			return true;
	return false;
}

const char *cause_other_ports(struct arena *arena, const struct checkup *checkup,
			      const struct finding *fault)
{
	struct text names = { 0 };

	FOR_EACH (known, &checkup->history.ports)
		if (known->was_active && !text_is(known->name, fault->subject) &&
		    is_reported_lost(checkup, known->name))
			text_add_item(arena, &names, ",", known->name);
	return names.length ? text_format(arena, ALSO_LOST "%s)", names.at) : "";
}

static bool has_ports(const struct config *config, const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port_is_active_candidate(port))
			return true;
	return config->min_ports == 0;
}

static double earlier_rate(const struct cause *cause)
{
	const char *at =
		text_is(cause->id, "rate-low") ? strstr(cause->message, EARLIER_RATE) : NULL;
	double rate = 0;

	if (at) {
		at += strlen(EARLIER_RATE);
		number_scan_decimal(&at, &rate);
	}
	return rate;
}

/* The PCI address that the reason names, or "". */
static const char *earlier_place(struct arena *arena, const struct cause *cause)
{
	const char *place = text_after(cause->message, EARLIER_PLACE);

	return place && !text_after(place, "this node")
		       ? text_slice(arena, place, strcspn(place, ","))
		       : "";
}

/* When a card is missing at boot, the next one takes its name. */
static bool is_subject(const struct node *node, const struct port *port, const char *subject,
		       const char *place)
{
	if (*place)
		return text_is(place, port->pci.address) &&
		       text_is(strrchr(subject, ':'), strrchr(port->name, ':'));
	return port_matches(node, port, subject);
}

static bool port_is_back(const struct port *port, const struct cause *cause)
{
	if (port->exclusion == EXCLUDED_BY_DEVICES ||
	    port->exclusion == EXCLUDED_BY_EXCLUDE_DEVICES || text_is(cause->id, "hca-no-driver"))
		return true;
	if (text_is(cause->id, "verbs-unusable") && port->opens != YES)
		return false;
	return port_is_active(port) && port->rate >= earlier_rate(cause);
}

static bool interface_is_back(const struct config *config, const struct node *node,
			      const struct cause *cause)
{
	const struct interface *interface = node_interface(node, cause->subject);

	if (!text_is(cause->id, "ipoib-missing"))
		return interface && interface_works(interface);
	interface = ipoib_interface(config, node);
	return interface ? interface_works(interface)
			 : !config->ipoib_subnet.prefix && !config->ipoib_interface;
}

static bool subject_is_back(struct arena *arena, const struct config *config,
			    const struct node *node, const struct cause *cause)
{
	if (text_after(cause->id, "ipoib-"))
		return interface_is_back(config, node, cause);
	if (text_is(cause->subject, "node") || (text_after(cause->message, NAMED_BY_DEVICES) &&
						!strings_have(&config->devices, cause->subject)))
		return has_ports(config, node);

	const char *place = earlier_place(arena, cause);
	FOR_EACH (port, &node->ports)
		if (is_subject(node, port, cause->subject, place) && port_is_back(port, cause))
			return true;
	return absent_port_matches(cause->subject, *place ? place : cause->subject,
				   &config->exclude_devices);
}

/* One that is reported now needs no remembering: the node's next reason names it. */
static const char *other_port_awaited(struct arena *arena, const struct config *config,
				      const struct checkup *checkup, const char *message)
{
	const char *list = strstr(message, ALSO_LOST);

	if (!list)
		return NULL;
	list += strlen(ALSO_LOST);

	struct strings names = text_list(arena, text_slice(arena, list, strcspn(list, ")")));
	FOR_EACH (name, &names)
		if (!is_reported_lost(checkup, *name) &&
		    !subject_is_back(arena, config, checkup->node,
				     &(struct cause){ "port-down", *name, "" }))
			return *name;
	return NULL;
}

const char *cause_awaits(struct arena *arena, const struct config *config,
			 const struct checkup *checkup, const struct cause *cause)
{
	if (checkup->source != OWN_PROBE ||
	    findings_find(&checkup->findings, SEVERITY_CRITICAL, cause->id, cause->subject))
		return cause->subject;
	if (strings_have(&config->ignore, cause->id))
		return NULL;
	if (!subject_is_back(arena, config, checkup->node, cause))
		return cause->subject;
	return other_port_awaited(arena, config, checkup, cause->message);
}
