/* SPDX-License-Identifier: MIT */
#include "lib/health/cause.h"

#include "lib/health/judge.h"
#include "lib/ipoib.h"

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

/* When a card is missing at boot, the next one takes its name. */
static bool is_subject(const struct node *node, const struct port *port, const struct cause *cause)
{
	const char *place = text_after(cause->message, EARLIER_PLACE);

	if (place && !text_after(place, "this node"))
		return *port->pci.address && text_after(place, port->pci.address) &&
		       text_is(strrchr(cause->subject, ':'), strrchr(port->name, ':'));
	return port_matches(node, port, cause->subject);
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

bool cause_is_mended(const struct config *config, const struct checkup *checkup,
		     const struct cause *cause)
{
	const struct node *node = checkup->node;

	if (checkup->source != OWN_PROBE ||
	    findings_find(&checkup->findings, SEVERITY_CRITICAL, cause->id, cause->subject))
		return false;
	if (strings_have(&config->ignore, cause->id))
		return true;
	if (text_after(cause->id, "ipoib-"))
		return interface_is_back(config, node, cause);
	if (text_is(cause->subject, "node") || (text_after(cause->message, NAMED_BY_DEVICES) &&
						!strings_have(&config->devices, cause->subject)))
		return has_ports(config, node);
	FOR_EACH (port, &node->ports)
		if (is_subject(node, port, cause) && port_is_back(port, cause))
			return true;
	return false;
}
