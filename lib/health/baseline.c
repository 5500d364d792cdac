/* SPDX-License-Identifier: MIT */
#include "lib/health/baseline.h"

#include "lib/health/baseline_fabric.h"
#include "lib/health/baseline_tag.h"
#include "lib/model/gpu_rails.h"
#include "lib/model/pool.h"

const struct known_port *baseline_of(const struct baseline *baseline, const struct port *port)
{
	FOR_EACH (known, &baseline->ports)
		if (known->now == port)
			return known;
	return NULL;
}

/* A baseline of 0.2.0 does not say, but has only ports of one link layer. */
enum answer baseline_is_roce(const struct baseline *baseline)
{
	FOR_EACH (known, &baseline->ports)
		if (!baseline->is_roce && !baseline->is_undecided && known->is_expected &&
		    known->link_layer != LINK_OTHER)
			return known->link_layer == LINK_ETHERNET ? YES : NO;
	return baseline->is_roce;
}

struct cable known_cable(const struct known_port *known)
{
	struct cable cable = known->now ? known->now->cable : (struct cable){ 0 };

	if (known->now && (cable.switch_guid || port_is_active(known->now)))
		return cable;
	cable.switch_guid = known->switch_guid;
	cable.switch_port = known->switch_port;
	STORE(cable.switch_name, known->switch_name ? known->switch_name : "");
	return cable;
}

const char *known_device(struct arena *arena, const struct known_port *known)
{
	return known->number ? text_slice(arena, known->name, strcspn(known->name, ":"))
			     : known->name;
}

struct cable baseline_cable(const struct baseline *baseline, const struct node *node,
			    const char *name)
{
	const struct port *port = node_port(node, name);
	struct cable cable = port ? port->cable : (struct cable){ 0 };

	FOR_EACH (known, &baseline->ports) {
		if (!text_is(known->name, name))
			continue;
		cable = known_cable(known);
		/* A card that is gone may have left its name to another. */
		if (!known->now)
			break;
	}
	return cable;
}

/* Pass 0 wants the GUID and the place to agree, pass 1 the GUID, and pass 2 the place. */
static bool is_same_port(const struct known_port *known, const struct port *port, int pass)
{
	bool same_guid = known->guid && known->guid == port->card_guid;
	bool same_place = *known->pci ? text_is(known->pci, port->pci.address)
				      : text_is(known->name, port->name);

	return port->is_adapter && (known->number == port->number || !known->number) &&
	       (same_guid || pass == 2) && (same_place || pass == 1);
}

static void match_ports(struct baseline *baseline, const struct node *node)
{
	for (int pass = 0; pass < 3; pass++)
		FOR_EACH (known, &baseline->ports)
			FOR_EACH (port, &node->ports)
				if (!known->now && is_same_port(known, port, pass) &&
				    !baseline_of(baseline, port))
					known->now = port;
}

static bool absent_is_named(const struct known_port *known, const struct strings *patterns)
{
	return absent_port_matches(known->name, known->pci, patterns) ||
	       (known->interface && absent_port_matches(known->interface, "", patterns));
}

const struct known_port *baseline_of_finding(struct arena *arena, const struct baseline *baseline,
					     const struct finding *finding)
{
	const char *subject = finding->subject;

	/* What Devices names and the node lacks has no id. */
	FOR_EACH (known, &baseline->ports)
		if (finding->port_id ? text_is(known_id(arena, known), finding->port_id)
				     : absent_is_named(known, &(struct strings){ .at = &subject,
										 .count = 1 }))
			return known;
	return NULL;
}

static bool is_excluded(const struct config *config, const struct node *node,
			const struct known_port *known)
{
	if (known->link_layer != node->facts.link_layer && known->link_layer != LINK_OTHER)
		return true;
	if (known->now && known->now->exclusion != EXCLUDED_LINK_LAYER)
		return port_is_excluded_by_name(known->now);
	return absent_is_named(known, &config->exclude_devices) ||
	       (config->devices.count && !absent_is_named(known, &config->devices));
}

/* What ib.conf excludes stays. A card that a guest has leaves, and comes back as a new port. */
static bool stays_known(const struct node *node, const struct known_port *known)
{
	const struct port *port = known->now, *namesake = node_port(node, known->name);

	/* With the cable out, a card and its virtual function may swap the part of the link. */
	if (port && known->is_expected && port->state == PORT_DOWN &&
	    (port_is_candidate(port) || port->exclusion == EXCLUDED_PARENT))
		return true;
	if (port)
		return port_is_link(node, port) || port_is_excluded_by_name(port) ||
		       port->exclusion == EXCLUDED_LINK_LAYER;
	FOR_EACH (function, &node->passed_through)
		if (text_is(function->address, known->pci))
			return false;
	return known->is_expected &&
	       !(namesake && !namesake->is_adapter && text_is(namesake->pci.address, known->pci));
}

static void learn(struct arena *arena, const struct node *node, struct known_port *known)
{
	const struct port *port = known->now;
	const char *slot = node_slot(arena, node, port->pci.address);

	/* A job's reading has no slots. */
	if (slot || !text_is(known->pci, port->pci.address))
		known->slot = slot;
	known->guid = port->card_guid ? port->card_guid : known->guid;
	known->pci = port->pci.address;
	known->number = port->number;
	known->name = port->name;
	known->link_layer = port->link_layer;
	if (!port_is_active(port))
		return;
	known->interface = port->interface;
	known->had_address |= port->has_address == YES;
	known->mtu = port->mtu > known->mtu ? port->mtu : known->mtu;
	for (int i = 0; i < PCIE_MEASURES; i++)
		if (port->path[i].least > known->path[i])
			known->path[i] = port->path[i].least;
}

static void follow_ports(struct arena *arena, struct baseline *baseline,
			 const struct config *config, const struct node *node)
{
	struct baseline earlier = *baseline;

	baseline->ports.count = baseline->ports.capacity = 0;
	FOR_EACH (known, &earlier.ports) {
		PUSH(arena, &baseline->ports, *known);
		baseline->ports.at[baseline->ports.count - 1].now = NULL;
	}
	match_ports(baseline, node);

	size_t kept = 0;
	FOR_EACH (known, &baseline->ports)
		if (stays_known(node, known))
			baseline->ports.at[kept++] = *known;
	baseline->ports.count = kept;
	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port) && !baseline_of(baseline, port))
			PUSH(arena, &baseline->ports, ((struct known_port){ .now = port }));
	FOR_EACH (known, &baseline->ports) {
		if (known->now && port_is_candidate(known->now))
			learn(arena, node, known);
		known->is_excluded = is_excluded(config, node, known);
	}
}

static bool is_lost(const struct known_port *known)
{
	return !known_is_active(known) &&
	       !(known->now && port_is_candidate(known->now) && known->now->state == PORT_UNKNOWN);
}

static bool is_slow(const struct known_port *known)
{
	return known_is_active(known) && known->now->rate > 0 && known->now->rate < known->rate;
}

static bool is_short(const struct known_port *known)
{
	return known_is_expected(known) && (is_lost(known) || is_slow(known));
}

/* A cable in another port, or two cables that were swapped, leave the node whole. */
static bool can_replace(const struct known_port *other, const struct known_port *known)
{
	if (!known_is_active(other) || other->now->rate < known->rate ||
	    !fabric_is_same(fabric_of_port(other->now), known->fabric) ||
	    (known->now && port_shares_link(known->now, other->now)))
		return false;
	if (!other->is_expected)
		return is_lost(known);
	return is_slow(known) && known->now->rate >= other->rate && known->role == other->role;
}

static void trade_places(struct known_port *known, struct known_port *other, int64_t time)
{
	struct known_port was = *other;

	other->is_expected = true;
	other->role = known->role;
	other->rate = known->rate;
	other->since = time;
	known->is_expected = was.is_expected;
	known->is_seeded = false;
	known->role = was.role;
	known->rate = was.rate;
}

static void grow(struct known_port *known, bool at_once, int64_t now, int64_t time)
{
	double rate = known_is_active(known) ? known->now->rate : 0;

	if (known_is_active(known) && rate >= known->rate)
		known->is_seeded = false;
	if (!known_is_active(known) || (known->is_expected && rate <= known->rate)) {
		known->better_since = 0;
		return;
	}
	if (!known->better_since || rate < known->better_rate || at_once)
		known->better_rate = rate;
	if (!known->better_since)
		known->better_since = now;
	if (!at_once && now - known->better_since < HOUR &&
	    (!known->is_expected || known->rate > 0))
		return;
	known->since = known->is_expected ? known->since : time;
	known->is_expected = true;
	known->rate = known->better_rate;
	known->better_since = 0;
}

/* Links that train late in a node's first boot are part of its first sight. */
static bool is_first_sight(const struct baseline *baseline, const struct node *node)
{
	FOR_EACH (known, &baseline->ports)
		if (known_is_expected(known) && !known->is_seeded)
			return node_is_booting(node) && !baseline->is_seeded &&
			       text_is(baseline->first_boot, node->facts.boot_id);
	return true;
}

static void grow_all(struct arena *arena, struct baseline *baseline, const struct node *node,
		     int64_t now)
{
	bool at_once = is_first_sight(baseline, node),
	     has_room = baseline_lacks_inherited(arena, baseline);
	/* If one of these reads faster, it has fallen to a speed that the kernel knows. */
	struct ports unknown = gpu_rails_of_unknown_speed(arena, node);

	FOR_EACH (known, &baseline->ports)
		FOR_EACH (other, &baseline->ports)
			if (is_short(known) && can_replace(other, known))
				trade_places(known, other, node->facts.time);
	FOR_EACH (known, &baseline->ports)
		if (!known->is_expected || !unknown.count || known->rate > unknown.at[0]->rate)
			grow(known, at_once || (has_room && !known->is_expected), now,
			     node->facts.time);
}

static bool is_whole(const struct baseline *baseline)
{
	FOR_EACH (known, &baseline->ports)
		if (known->role != ROLE_OTHER && (is_short(known) || known->astray_since))
			return false;
	return true;
}

static struct known_port *add_absent(struct arena *arena, struct baseline *baseline,
				     const char *name, const char *pci)
{
	const char *colon = strrchr(name, ':');
	struct known_port known = { .name = name, .pci = pci, .link_layer = LINK_OTHER };

	if (colon && !text_is(name, pci))
		number_parse_int(colon + 1, UINT8_MAX, &known.number);
	PUSH(arena, &baseline->ports, known);
	return &baseline->ports.at[baseline->ports.count - 1];
}

void baseline_expect(struct arena *arena, struct baseline *baseline, const char *name,
		     const char *pci, double rate)
{
	struct known_port *found = NULL;

	FOR_EACH (known, &baseline->ports)
		if (!found &&
		    (*pci ? text_is(known->pci, pci) &&
				     (text_is(name, pci) ||
				      text_is(strrchr(known->name, ':'), strrchr(name, ':')))
			  : text_is(known->name, name)))
			found = known;
	found = found ? found : add_absent(arena, baseline, name, pci);
	found->is_expected = true;
	found->rate = rate > found->rate ? rate : found->rate;
}

void baseline_seed(struct arena *arena, struct baseline *baseline, const struct rails *rails)
{
	FOR_EACH (port, &rails->short_ports) {
		struct known_port *known = (struct known_port *)baseline_of(baseline, *port);

		if (!known)
			known = add_absent(arena, baseline, (*port)->pci.address,
					   (*port)->pci.address);
		if (is_short(known))
			continue;
		if (!known_is_active(known) && rails->like)
			known->fabric = fabric_of_port(rails->like);
		known->is_expected = known->is_seeded = true;
		known->role = ROLE_COMPUTE;
		known->rate = rails->rate;
	}
}

/*
 * First sight lasts while links may still be training, or the fabric may not be cabled. It waits
 * for a port that is lost, or that port's neighbour would be taken for the rail.
 */
static void seed_once(struct arena *arena, struct baseline *baseline, const struct config *config,
		      const struct node *node, int64_t now)
{
	if (baseline->is_seeded || baseline->accepted || tag_is_settled(&baseline->inherited)) {
		baseline->is_seeded = true;
		return;
	}

	struct rails rails = rails_compare(arena, config, node);
	if (rails.verdict > RAILS_SHORT || !is_whole(baseline) || node_is_booting(node) ||
	    !shape_of(arena, node).count)
		return;
	FOR_EACH (known, &baseline->ports)
		if (!known->is_expected)
			grow(known, true, now, node->facts.time);
	baseline_seed(arena, baseline, &rails);
	baseline->is_seeded = true;
}

/* In a first boot, RoCE's addresses or InfiniBand's subnet manager may come late. */
static void decide_link_layer(struct arena *arena, struct baseline *baseline,
			      const struct node *node)
{
	bool has_both = false;

	if (baseline->is_roce || !shape_of(arena, node).count)
		return;
	FOR_EACH (port, &node->ports)
		has_both |= port->exclusion == EXCLUDED_LINK_LAYER;
	baseline->is_undecided = has_both && node_is_booting(node) &&
				 text_is(baseline->first_boot, node->facts.boot_id);
	if (!baseline->is_undecided)
		baseline->is_roce = node->facts.link_layer == LINK_ETHERNET ? YES : NO;
}

struct baseline baseline_advance(struct arena *arena, const struct baseline *earlier,
				 const struct config *config, const struct node *node, int64_t now)
{
	struct baseline baseline = *earlier;

	if (!baseline_is_of(arena, earlier, node) ||
	    (!earlier->origin && !earlier->cards.count && !earlier->ports.count))
		baseline = (struct baseline){ .first_boot = node->facts.boot_id };
	baseline.is_roce = baseline_is_roce(&baseline);
	baseline_note_machine(arena, &baseline, config, node);
	decide_link_layer(arena, &baseline, node);
	follow_ports(arena, &baseline, config, node);
	baseline_follow_fabrics(arena, &baseline, node, now);
	grow_all(arena, &baseline, node, now);
	seed_once(arena, &baseline, config, node, now);
	baseline_settle_inheritance(arena, &baseline, config, node);
	return baseline;
}

struct baseline baseline_accept(struct arena *arena, const struct config *config,
				const struct node *node, int64_t now)
{
	struct baseline baseline = baseline_advance(
		arena, &(struct baseline){ .origin = BASELINE_OWN, .accepted = node->facts.time },
		config, node, now);

	FOR_EACH (known, &baseline.ports)
		known->accepted = known->is_expected;
	return baseline;
}

/* Whether the pool may be standing in for compute ports that are out, or yet to come. */
static bool pool_may_be_a_stopgap(struct arena *arena, const struct baseline *baseline,
				  const struct config *config, const struct node *node,
				  const struct pool *pool)
{
	struct shape all = shape_parse(arena, baseline->inherited.shape),
		     compute = shape_parse(arena, baseline->inherited.compute);

	if (compute.count && pool->ports.count + compute.count <= all.count)
		return true;
	if (!baseline->is_seeded && rails_compare(arena, config, node).verdict == RAILS_UNCABLED)
		return true;
	return node_is_booting(node) && !baseline->inherited.compute &&
	       text_is(baseline->first_boot, node->facts.boot_id);
}

/* A node with no disk guesses its roles until its pool has the shape that Slurm had for it. */
static void settle_inherited_roles(struct arena *arena, struct baseline *baseline,
				   const struct pool *pool)
{
	struct shape wanted = shape_parse(arena, baseline->inherited.compute), pooled = { 0 };

	FOR_EACH (port, &pool->ports)
		PUSH(arena, &pooled, (*port)->rate);
	if (!wanted.count || !shape_covers(&pooled, &wanted))
		return;
	FOR_EACH (known, &baseline->ports)
		if (known->is_expected && !known->is_seeded)
			known->role =
				ports_have(&pool->ports, known->now) ? ROLE_COMPUTE : ROLE_OTHER;
	if (baseline->origin == BASELINE_OWN)
		baseline->inherited.compute = NULL;
}

void baseline_learn_roles(struct arena *arena, struct baseline *baseline,
			  const struct config *config, const struct node *node)
{
	struct pool pool = pool_of(arena, config, node);
	bool has_all_compute_ports = is_whole(baseline);

	if (!pool.ports.count || *node->facts.omission ||
	    pool_may_be_a_stopgap(arena, baseline, config, node, &pool))
		return;
	settle_inherited_roles(arena, baseline, &pool);
	FOR_EACH (known, &baseline->ports)
		if (known->role == ROLE_COMPUTE && !ports_have(&pool.ports, known->now))
			has_all_compute_ports = false;
	FOR_EACH (known, &baseline->ports) {
		if (!known_is_active(known) || !port_is_usable(known->now) ||
		    known->now->rate <= 0 || is_slow(known) || known->astray_since)
			continue;
		if (!ports_have(&pool.ports, known->now))
			known->role = known->role ? known->role : ROLE_OTHER;
		else if (known->is_expected && (has_all_compute_ports || !known->role))
			known->role = ROLE_COMPUTE;
	}
}
