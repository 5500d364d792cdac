/* SPDX-License-Identifier: MIT */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/ipoib.h"
#include "cli/output.h"
#include "lib/hosts.h"

enum {
	HOSTS_MAX = 65536
};

struct host {
	const char *name;
	size_t place;	     /* in the user's list */
	uint32_t ethernet;   /* 0 if the name does not resolve */
	struct ipv4 derived; /* its prefix is 0 if there is none */
};

struct hosts {
	ARRAY_OF(struct host);
};

/* Debian gives a host's own name a loopback address. */
static uint32_t resolve(const char *name)
{
	bool numeric = !name[strspn(name, "0123456789.")];
	struct addrinfo *answers;
	struct ipv4 literal = { 0 };

	if (numeric)
		return ipv4_parse(name, 32, &literal) || ipv4_is_loopback(literal.address)
			       ? 0
			       : literal.address;
	if (getaddrinfo(name, NULL, &(struct addrinfo){ .ai_family = AF_INET }, &answers))
		return 0;

	uint32_t found = 0;
	for (const struct addrinfo *each = answers; each && !found; each = each->ai_next) {
		uint32_t address =
			ntohl(((const struct sockaddr_in *)each->ai_addr)->sin_addr.s_addr);

		found = ipv4_is_loopback(address) || ipv4_is_link_local(address) ? 0 : address;
	}
	freeaddrinfo(answers);
	return found;
}

static struct host derive(struct arena *arena, const char *name, size_t place, struct ipv4 subnet,
			  struct findings *findings)
{
	struct host host = { .name = name, .place = place, .ethernet = resolve(name) };

	if (!host.ethernet)
		finding_add(arena, findings, SEVERITY_CRITICAL, "ipoib-address", name,
			    "gets no address, as it has no IPv4 address but loopback; check the "
			    "name, or give its address");
	else if (ipv4_derive(subnet, host.ethernet, &host.derived))
		finding_add(arena, findings, SEVERITY_CRITICAL, "ipoib-address", name,
			    "gets no address, as the octets copied from %s are all 0 or all 255; "
			    "change that address, or widen the subnet",
			    ipv4_format_address(arena, host.ethernet));
	return host;
}

static int compare_places(const void *left, const void *right)
{
	const struct host *a = left, *b = right;

	return (a->place > b->place) - (a->place < b->place);
}

static int compare_derived(const void *left, const void *right)
{
	const struct host *a = left, *b = right;

	if (a->derived.address != b->derived.address)
		return a->derived.address < b->derived.address ? -1 : 1;
	return compare_places(left, right);
}

/* Names with one Ethernet address are one host. */
static void find_collisions(struct arena *arena, struct hosts *hosts, struct findings *findings)
{
	SORT(hosts, compare_derived);
	for (size_t first = 0, end; first < hosts->count; first = end) {
		const struct host *head = &hosts->at[first];
		struct text names = { 0 };
		bool distinct = false;

		for (end = first;
		     end < hosts->count && hosts->at[end].derived.address == head->derived.address;
		     end++) {
			text_add_item(arena, &names, ", ", hosts->at[end].name);
			distinct |= hosts->at[end].ethernet != head->ethernet;
		}
		if (distinct && head->derived.prefix)
			finding_add(
				arena, findings, SEVERITY_CRITICAL, "ipoib-collision",
				ipv4_format_address(arena, head->derived.address),
				"%s would all get this address; widen the subnet, or renumber them",
				names.at);
	}
	SORT(hosts, compare_places);
}

static void print_hosts(struct cli *cli, const struct hosts *hosts, const struct findings *findings)
{
	struct arena *arena = cli->arena;
	struct table table = { .columns = 3 };
	json_object *document = json_object_new_object(), *list = json_object_new_array();

	table_add(arena, &table, BOLD, "HOST");
	table_add(arena, &table, BOLD, "ETHERNET");
	table_add(arena, &table, BOLD, "IPOIB");
	json_object_object_add(document, "hosts", list);
	FOR_EACH (host, hosts) {
		const char *ethernet =
			host->ethernet ? ipv4_format_address(arena, host->ethernet) : NULL;
		const char *derived =
			host->derived.prefix ? ipv4_format(arena, host->derived) : NULL;
		json_object *entry = json_object_new_object();

		table_add(arena, &table, PLAIN, host->name);
		table_add(arena, &table, PLAIN, ethernet ? ethernet : "");
		table_add(arena, &table, PLAIN, derived ? derived : "");
		json_object_array_add(list, entry);
		json_object_object_add(entry, "host", output_json_text(arena, host->name));
		json_object_object_add(entry, "source", output_json_text(arena, ethernet));
		json_object_object_add(entry, "address", output_json_text(arena, derived));
	}
	if (cli->json) {
		json_object_object_add(document, "findings", output_json_findings(findings));
		output_json(document);
		return;
	}
	json_object_put(document);
	table_print(arena, &table);
	output_findings(arena, findings);
	if (!findings->count)
		puts("Every host gets an address of its own.");
}

enum status ipoib_check_hosts(struct cli *cli, struct ipv4 subnet, const struct strings *lists)
{
	struct findings findings = { 0 };
	struct strings names = { 0 };
	struct hosts hosts = { 0 };

	FOR_EACH (list, lists) {
		/* As "$(scontrol show hostnames)" gives it. */
		char *flat = text_format(cli->arena, "%s", *list);
		for (char *at = flat; (at = strpbrk(at, "\r\n"));)
			*at = ' ';

		const char *problem = hosts_problem(flat);
		if (!problem && hosts_expand(cli->arena, flat, HOSTS_MAX, &names))
			problem =
				"it names more than 65536 hosts, or a name is too long; give fewer";
		if (problem)
			return cli_fail(cli, STATUS_USAGE, "--hosts cannot be %s: %s",
					text_quoted(cli->arena, *list), problem);
	}
	FOR_EACH (name, &names)
		PUSH(cli->arena, &hosts, derive(cli->arena, *name, hosts.count, subnet, &findings));
	find_collisions(cli->arena, &hosts, &findings);
	print_hosts(cli, &hosts, &findings);
	return (enum status)findings_worst(&findings);
}
