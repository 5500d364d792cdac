/* SPDX-License-Identifier: MIT */
/* What the unit tests share: an arena for each test, and small nodes built in memory. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/model/candidates.h"

static struct arena test_arena;
#define ARENA (&test_arena)

static inline int free_arena(void **state)
{
	(void)state;
	arena_free(ARENA);
	return 0;
}

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN(name) cmocka_unit_test_teardown(name, free_arena)

#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		const char *whole_ = (text);                                                       \
		if (!whole_ || !strstr(whole_, part))                                              \
			fail_msg("\"%s\" lacks \"%s\"", whole_ ? whole_ : "(null)", part);         \
	} while (0)

static inline struct config config_of(const char *text)
{
	struct config config;
	const char *error = "";

	if (config_parse(ARENA, &(struct config_source){ .path = "ib.conf", .node_name = "gpu07" },
			 text, &config, &error))
		fail_msg("%s", error);
	return config;
}

/* A usable port, with its counters at 0. Add them in the order of their names. */
static inline struct port *add_port(struct node *node, const char *device)
{
	struct port port = { .number = 1,
			     .is_adapter = true,
			     .state = PORT_ACTIVE,
			     .rate = 200,
			     .opens = YES,
			     .pci.numa = NO_NUMA };

	STORE(port.device, device);
	STORE(port.name, text_format(ARENA, "%s:1", device));
	STORE(port.pci.address, text_format(ARENA, "0000:%02zx:00.0", node->ports.count + 1));
	STORE(node->facts.boot_id, "first");
	PUSH(ARENA, &node->ports, port);
	return &node->ports.at[node->ports.count - 1];
}

/* One that is up. The address may be NULL. */
static inline struct interface *add_interface(struct node *node, const char *name,
					      enum interface_kind kind, int port,
					      const char *address)
{
	struct interface interface = {
		.kind = kind, .port = port, .is_up = YES, .carrier = YES, .has_address = address
	};
	struct address entry = { 0 };

	STORE(interface.name, name);
	STORE(entry.interface, name);
	node->facts.addresses_known = true;
	if (address && ipv4_parse(address, 24, &entry.ipv4) == 0)
		PUSH(ARENA, &node->addresses, entry);
	PUSH(ARENA, &node->interfaces, interface);
	return &node->interfaces.at[node->interfaces.count - 1];
}

/* "critical port-down mlx5_0:1, warning ..." */
static inline const char *summary(const struct findings *findings)
{
	struct text text = { 0 };

	FOR_EACH (finding, findings)
		text_add(ARENA, &text, "%s%s %s %s", text.length ? ", " : "",
			 severity_name(finding->severity), finding_name(finding->id),
			 finding->subject);
	return text_string(&text);
}

/* From "A=1 B=2". */
static inline char **environment_of(const char *words)
{
	struct strings entries = text_split(ARENA, words, ' ');

	PUSH(ARENA, &entries, NULL);
	return (char **)entries.at;
}
