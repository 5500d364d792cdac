/* SPDX-License-Identifier: MIT */
/* Whether what a reason names has recovered. */
#include "lib/health/reason.h"
#include "lib/model/ipoib.h"

/* rate-low is about the node where only its shape is known. */
static enum subject_kind subject_kind_of(const struct reason *reason)
{
	return text_is(reason->subject, "node") ? SUBJECT_NODE : finding_kinds[reason->id].subject;
}

static bool has_ports(const struct config *config, const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port_is_active_candidate(port))
			return true;
	return config->min_ports == 0;
}

/* When a card is missing at boot, the next one takes its name. */
static bool is_subject(const struct node *node, const struct port *port,
		       const struct reason *reason)
{
	if (*reason->earlier_place)
		return text_is(reason->earlier_place, port->pci.address) &&
		       text_is(strrchr(reason->subject, ':'), strrchr(port->name, ':'));
	return port_matches(node, port, reason->subject);
}

static bool port_has_recovered(const struct port *port, const struct reason *reason)
{
	if (port_is_excluded_by_name(port) || finding_kinds[reason->id].subject == SUBJECT_CARD)
		return true;
	if (reason->id == FINDING_VERBS_UNUSABLE && port->opens != YES)
		return false;
	return port_is_active(port) && port->rate >= reason->earlier_rate;
}

static bool interface_has_recovered(const struct config *config, const struct node *node,
				    const struct reason *reason)
{
	const struct interface *interface = node_interface(node, reason->subject);

	if (reason->id != FINDING_IPOIB_MISSING)
		return interface && interface_works(interface);
	interface = ipoib_interface(config, node);
	return interface ? interface_works(interface)
			 : !config->ipoib_subnet.prefix && !config->ipoib_interface;
}

static bool subject_has_recovered(const struct config *config, const struct node *node,
				  const struct reason *reason)
{
	enum subject_kind kind = subject_kind_of(reason);
	const char *place = reason->earlier_place;

	if (kind == SUBJECT_INTERFACE)
		return interface_has_recovered(config, node, reason);
	if (kind == SUBJECT_NODE ||
	    (reason->named_by_devices && !strings_have(&config->devices, reason->subject)))
		return has_ports(config, node);
	FOR_EACH (port, &node->ports)
		if (is_subject(node, port, reason) && port_has_recovered(port, reason))
			return true;
	return absent_port_matches(reason->subject, *place ? place : reason->subject,
				   &config->exclude_devices);
}

/* After a reboot, a dead port looks like one that never had a cable. So each is looked for. */
static const char *awaits_by_name(const struct config *config, const struct verdict *verdict,
				  const struct reason *reason)
{
	if (!subject_has_recovered(config, verdict->node, reason))
		return reason->subject;
	/* One that is reported now needs no remembering: the node's next reason names it. */
	FOR_EACH (name, &reason->also_lost)
		if (!verdict_has_lost(verdict, *name) &&
		    !subject_has_recovered(
			    config, verdict->node,
			    &(struct reason){ FINDING_PORT_DOWN, *name, .earlier_place = "" }))
			return *name;
	return NULL;
}

/* Whether what the reason is about could not be read of an active port. */
static bool is_in_doubt(const struct config *config, const struct port *port,
			const struct reason *reason)
{
	bool is_named = text_is(port->name, reason->subject);

	switch (reason->id) {
	case FINDING_VERBS_UNUSABLE:
		return !port_is_psm(port) && port->opens != YES;
	case FINDING_RATE_LOW:
		return port->rate <= 0;
	case FINDING_PKEY_MISSING:
		return is_named && config->pkey && port->has_pkey == UNKNOWN;
	case FINDING_PCIE_NARROW:
		return is_named && !port->pcie_width && port->path[PCIE_WIDTH].own <= 0;
	case FINDING_PCIE_SLOW:
		return is_named && port->pcie_speed <= 0 && port->path[PCIE_SPEED].own <= 0;
	default:
		return false;
	}
}

/* The baseline reports whatever is still lost, so only what is unknown is left to wait for. */
static const char *awaits_by_baseline(const struct config *config, const struct verdict *verdict,
				      const struct reason *reason)
{
	FOR_EACH (port, &verdict->node->ports)
		if (port_is_candidate(port) &&
		    (port->state == PORT_UNKNOWN ||
		     (port_is_active(port) && is_in_doubt(config, port, reason))))
			return port->name;

	/* After a reboot, an address or the best PCIe link is forgotten, which leaves a warning. */
	const struct finding *same =
		findings_find(&verdict->findings, SEVERITY_WARNING, reason->id, reason->subject);
	bool stands = same && (reason->id == FINDING_IPOIB_DOWN ||
			       (same->waiver && same->level <= reason->pcie && reason->pcie > 0));
	return stands ? reason->subject : NULL;
}

/* A node with no disk does not know after a reboot that its switch had an uplink. */
static const char *awaits_manager(const struct config *config, const struct node *node)
{
	FOR_EACH (port, &node->ports) {
		const struct cable *cable = &port->cable;
		bool is_yet_to_ask = !cable->due_at && !cable->obstacle;

		if (config->fabric && port_is_active(port) && port_is_link(node, port) &&
		    (cable->cut_off || (cable->silent_since && !cable->uplink) || is_yet_to_ask))
			return port->name;
	}
	return NULL;
}

const char *reason_awaits(struct arena *arena, const struct config *config,
			  const struct verdict *verdict, const struct reason *reason)
{
	const struct baseline *baseline = &verdict->history.baseline;
	bool lacks_shape = baseline->origin == BASELINE_INHERITED &&
			   !baseline_inherited_shape(arena, baseline).count;

	if (verdict->is_copied ||
	    findings_find(&verdict->findings, SEVERITY_CRITICAL, reason->id, reason->subject))
		return reason->subject;
	if (config->ignore.has[reason->id])
		return NULL;
	/* The card may still be in error, and only devlink would say so. */
	if (reason->id == FINDING_HCA_FAULT && *verdict->node->facts.omission)
		return reason->subject;

	const char *cut_off =
		reason->id == FINDING_PORT_ISOLATED ? awaits_manager(config, verdict->node) : NULL;
	if (cut_off)
		return cut_off;
	if (!reason->has_tag || (lacks_shape && subject_kind_of(reason) != SUBJECT_NODE))
		return awaits_by_name(config, verdict, reason);
	return awaits_by_baseline(config, verdict, reason);
}
