/* SPDX-License-Identifier: MIT */
#include "lib/health/recovery.h"

/* A node with no disk does not know after a reboot that its switch had an uplink. */
static bool may_be_cut_off(const struct cable *cable)
{
	/* One lost query is no answer either way. */
	bool is_yet_to_ask = (!cable->due_at && !cable->obstacle) || cable->misses == 1;

	return cable->cut_off || (cable->silent_since && !cable->uplink) || is_yet_to_ask;
}

/* Whether this active port could still have the finding, unseen. */
static bool is_in_doubt(const struct config *config, const struct known_port *known,
			enum finding_id id)
{
	const struct port *port = known->now;

	switch (id) {
	case FINDING_VERBS_UNUSABLE:
		return !port_is_psm(port) && port->opens != YES;
	case FINDING_RATE_LOW:
		return port->rate <= 0;
	case FINDING_PKEY_MISSING:
		return config->pkey && port->link_layer == LINK_INFINIBAND &&
		       port->has_pkey == UNKNOWN;
	case FINDING_PCIE_NARROW:
		return !port->pcie_width && port->path[PCIE_WIDTH].own <= 0;
	case FINDING_PCIE_SLOW:
		return port->pcie_speed <= 0 && port->path[PCIE_SPEED].own <= 0;
	case FINDING_PORT_ISOLATED:
		return config->fabric && may_be_cut_off(&port->cable);
	case FINDING_ROCE_ADDRESS:
		return port->link_layer == LINK_ETHERNET && port->has_address == UNKNOWN;
	case FINDING_NO_TRAFFIC:
		return known->reach > REACH_PASSED;
	case FINDING_CABLE_MOVED:
		return !known->is_steady;
	default:
		return false;
	}
}

/* The port that a waiver is about, or NULL. A digest gets its whole key. */
static const struct known_port *resolve(struct arena *arena, const struct baseline *baseline,
					struct waiver *waiver)
{
	static const enum finding_id of_ports[] = { FINDING_PORT_DOWN,	    FINDING_RATE_LOW,
						    FINDING_PCIE_NARROW,    FINDING_PCIE_SLOW,
						    FINDING_VERBS_UNUSABLE, FINDING_PORT_ISOLATED,
						    FINDING_CABLE_MOVED,    FINDING_ROCE_ADDRESS,
						    FINDING_NO_TRAFFIC };

	FOR_EACH (known, &baseline->ports) {
		for (size_t i = 0; i < LENGTH(of_ports); i++) {
			const char *key = waiver_key(arena, of_ports[i], known_id(arena, known));

			if (!waiver_has_key(arena, waiver, key))
				continue;
			waiver->key = key;
			waiver->id = *waiver->id ? waiver->id : finding_name(of_ports[i]);
			waiver->subject = known->name;
			return known;
		}
	}
	return NULL;
}

static bool is_found(struct arena *arena, const struct verdict *verdict, struct waiver *waiver)
{
	FOR_EACH (finding, &verdict->found) {
		if (finding->severity != SEVERITY_CRITICAL ||
		    !waiver_has_key(arena, waiver, finding->key))
			continue;
		waiver->key = finding->key;
		waiver->id = finding_name(finding->id);
		waiver->subject = finding->subject;
		return true;
	}
	return false;
}

/* With an inherited shape, a port that is down or gone has no finding of its own. */
static bool may_last(const struct config *config, const struct baseline *baseline,
		     const struct known_port *known, const struct waiver *waiver)
{
	bool has_shape_only = baseline->origin == BASELINE_INHERITED;

	if (!known)
		return has_shape_only && !text_is(waiver->key, SHAPE_KEY);
	if (!known_is_active(known))
		return known->is_expected || has_shape_only;
	return is_in_doubt(config, known, finding_named(waiver->id)) ||
	       (has_shape_only && text_after(waiver->key, "rate/") &&
		known->now->rate <= waiver->level);
}

struct waivers recovery_outstanding(struct arena *arena, const struct config *config,
				    const struct verdict *verdict, const struct waivers *waivers)
{
	const struct baseline *baseline = &verdict->history.baseline;
	struct waivers kept = { 0 };
	double regained = 0;

	if (!verdict->reading->was_read)
		return *waivers;
	FOR_EACH (each, waivers) {
		struct waiver waiver = *each;
		const struct known_port *known = resolve(arena, baseline, &waiver);

		if (is_found(arena, verdict, &waiver) || may_last(config, baseline, known, &waiver))
			PUSH(arena, &kept, waiver);
		else if (known && known_is_active(known) &&
			 (text_after(waiver.key, "link/") || text_after(waiver.key, "rate/")))
			regained += known->now->rate - waiver.level;
	}
	/* A waived port that has returned does not make up for another. */
	FOR_EACH (waiver, &kept)
		if (text_is(waiver->key, SHAPE_KEY) && regained > 0)
			waiver->level += regained;
	return kept;
}

/* A node with no disk has forgotten its best PCIe path after a reboot. */
static bool has_same_pcie(const struct verdict *verdict, const struct known_port *known,
			  const struct reason *reason)
{
	const struct baseline *baseline = &verdict->history.baseline;
	enum pcie_measure measure = reason->id == FINDING_PCIE_NARROW ? PCIE_WIDTH : PCIE_SPEED;

	return reason->pcie > 0 && known->path[measure] <= reason->pcie && !baseline->accepted &&
	       !findings_find(&verdict->found, SEVERITY_CRITICAL, reason->id, known->name);
}

/*
 * A link that has just come up is not called dead yet, but its node should not return on it. And a
 * node with no disk forgets in a reboot that a port was dead, so that port must pass again.
 */
static bool may_carry_nothing(const struct config *config, const struct verdict *verdict,
			      const struct known_port *known, const struct reason *reason)
{
	bool has_partner = false;

	FOR_EACH (pattern, &config->ignore)
		if (pattern->id == FINDING_NO_TRAFFIC &&
		    (!pattern->device ||
		     port_matches(verdict->reading->node, known->now, pattern->device)))
			return false;
	FOR_EACH (other, &verdict->history.baseline.ports)
		has_partner |= known_is_active(other) && selftest_can_pair(known->now, other->now);
	if (reason->id == FINDING_NO_TRAFFIC && config->selftest && has_partner)
		return known->reach != REACH_PASSED;
	return known->reach == REACH_SUSPECT || known->needs_retest;
}

static bool is_awaited(const struct config *config, const struct verdict *verdict,
		       const struct known_port *known, const struct reason *reason)
{
	bool is_named = strings_have(&reason->subjects, known->name);
	bool is_of_one_port = reason->id == FINDING_PKEY_MISSING ||
			      reason->id == FINDING_NO_TRAFFIC ||
			      reason->id == FINDING_PCIE_NARROW || reason->id == FINDING_PCIE_SLOW;

	if (!known->now || !port_is_candidate(known->now) || known->role == ROLE_OTHER)
		return false;
	if (known->now->state == PORT_UNKNOWN || (known->astray_since && !known->has_left))
		return true;
	if (is_named && port_is_active(known->now) &&
	    may_carry_nothing(config, verdict, known, reason))
		return true;
	if (!port_is_active(known->now) || (is_of_one_port && !is_named) ||
	    reason->id == FINDING_CABLE_MOVED)
		return false;
	return is_in_doubt(config, known, reason->id) ||
	       (is_named && has_same_pcie(verdict, known, reason));
}

const char *recovery_awaited(const struct config *config, const struct verdict *verdict,
			     const struct reason *reason)
{
	if (findings_find(&verdict->findings, SEVERITY_INFO, FINDING_PORT_MISSING, "Devices"))
		return "Devices";
	if (!verdict->reading->was_read)
		return reason->subject;
	if (config_ignores(config, reason->id))
		return NULL;
	/* With no tag to say more, the node must have some port. */
	if (!reason->has_tag && !verdict->history.healthy_at && config->min_ports != 0)
		return reason->subject;
	/* The card may still be in error, and only devlink would say so. */
	if (reason->id == FINDING_HCA_FAULT && verdict->reading->node->facts.devlink_unknown)
		return reason->subject;
	FOR_EACH (known, &verdict->history.baseline.ports)
		if (is_awaited(config, verdict, known, reason))
			return known->name;
	return NULL;
}
