/* SPDX-License-Identifier: MIT */
#include "cli/pin.h"

#include "lib/model/config_keys.h"
#include "lib/model/ipoib.h"
#include "lib/model/pool.h"

const char *pin_format(struct arena *arena, const struct config *config)
{
	struct text text = { 0 };

	for (size_t key = 0; config_key_name(key); key++) {
		const char *value = config->written[key];

		if (!value)
			continue;

		const char *quote = strchr(value, '"')		? "'"
				    : strpbrk(value, " \t#'\\") ? "\""
								: "";
		text_add(arena, &text, "%s=%s%s%s\n", config_key_name(key), quote, value, quote);
	}
	return text_string(&text);
}

void pin_link_layer(struct config *config, const struct node *node)
{
	if (!config->written[KEY_LinkLayer] && node->facts.link_layer == LINK_ETHERNET)
		config->written[KEY_LinkLayer] = link_layer_name(LINK_ETHERNET);
}

static const char *if_known(struct arena *arena, double value)
{
	return value > 0 ? text_format(arena, "%g", value) : NULL;
}

/* Returns the ports that are better than the minimums. */
static struct ports pin_links(struct arena *arena, struct config *pinned, const struct ports *ports)
{
	struct ports better = { 0 };
	double rate = 0, width = 0, speed = 0;
	struct strings versions = { 0 }, parsed;

	FOR_EACH (each, ports) {
		const struct port *port = *each;
		/* Some cards add their board's id: "2.42.5000 (MT_1090120019)". */
		size_t plain = strcspn(port->firmware, " ");
		const char *version = text_format(arena, "%.*s%s", (int)plain, port->firmware,
						  port->firmware[plain] ? "*" : "");

		rate = number_least_known(rate, port->rate);
		width = number_least_known(width, port->pcie_width);
		speed = number_least_known(speed, port->pcie_speed);
		if (*version && !strings_have(&versions, version))
			PUSH(arena, &versions, version);
	}

	const char *firmware = text_join(arena, &versions, ",");
	pinned->written[KEY_MinPorts] = text_format(arena, "%zu", ports->count);
	pinned->written[KEY_MinRate] = if_known(arena, rate);
	pinned->written[KEY_MinPCIeWidth] = if_known(arena, width);
	pinned->written[KEY_MinPCIeSpeed] = if_known(arena, speed);
	pinned->written[KEY_Firmware] =
		config_parse_patterns(arena, firmware, &parsed) ? NULL : firmware;
	FOR_EACH (port, ports)
		if ((*port)->rate > rate || (*port)->pcie_width > width ||
		    (*port)->pcie_speed > speed)
			PUSH(arena, &better, *port);
	return better;
}

static void pin_ipoib(struct arena *arena, struct config *pinned, const struct config *config,
		      const struct node *node)
{
	const struct interface *interface = ipoib_interface(config, node);

	FOR_EACH (own, &node->addresses) {
		struct config trial = *config;
		const struct address *source;
		struct ipv4 derived;

		if (!interface || !interface_works(interface) ||
		    !text_is(own->interface, interface->name))
			continue;
		pinned->written[KEY_IPoIBInterface] = interface->name;
		if (!config->ipoib_subnet.prefix &&
		    ipv4_parse_subnet(ipv4_format(arena, own->ipv4), &trial.ipoib_subnet) == 0 &&
		    !ipoib_derive(arena, &trial, node, &derived, &source) &&
		    derived.address == own->ipv4.address)
			pinned->written[KEY_IPoIBSubnet] = ipv4_format(arena, trial.ipoib_subnet);
	}
}

static bool are_alike(const struct port *a, const struct port *b)
{
	return a->rate == b->rate && a->pcie_width == b->pcie_width &&
	       a->pcie_speed == b->pcie_speed;
}

struct pinned pin_node(struct arena *arena, const struct config *config, const struct node *node)
{
	struct pool pool = pool_of(arena, config, node);
	struct pinned pinned = { .config = *config };
	struct ports watched = { 0 };

	/*
	 * One minimum holds for all ports, so a lesser one beside the pool would hide a loss. And
	 * Devices would put a front-end port on the pool's fabric into the pool.
	 */
	FOR_EACH (port, &node->ports) {
		bool is_lesser = pool.ports.count && !pool.rivals.count &&
				 !ports_have(&pool.ports, port) &&
				 (!are_alike(port, pool.ports.at[0]) ||
				  pool_same_fabric(port, pool.ports.at[0]));

		if (port_is_active_candidate(port))
			PUSH(arena, is_lesser ? &pinned.left_out : &watched, port);
	}
	/* Devices would silence fabric-ambiguous, and settle nothing. */
	if (watched.count && !pool.rivals.count)
		pinned.config.written[KEY_Devices] = ports_format(arena, &watched);
	pin_link_layer(&pinned.config, node);
	pinned.above_minimum = pin_links(arena, &pinned.config, &watched);
	if (watched.count)
		pin_ipoib(arena, &pinned.config, config, node);
	return pinned;
}
