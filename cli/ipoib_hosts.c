/* SPDX-License-Identifier: MIT */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/document.h"
#include "cli/ipoib.h"
#include "cli/output.h"
#include "lib/base/hosts.h"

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
		finding_add(arena, findings, SEVERITY_CRITICAL, FINDING_IPOIB_ADDRESS, name,
			    "gets no address, as it has no IPv4 address but loopback; check the "
			    "name, or give its address");
	else if (ipv4_derive(subnet, host.ethernet, &host.derived))
		finding_add(arena, findings, SEVERITY_CRITICAL, FINDING_IPOIB_ADDRESS, name,
			    "gets no address, as the octets copied from %s are all 0 or all 255; "
			    "change that address, or widen the subnet",
			    ipv4_format_address(arena, host.ethernet));
	return host;
}

static int compare_places(const void *left, const void *right)
{
	const struct host *a = left, *b = right;

	return COMPARE(a->place, b->place);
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
				arena, findings, SEVERITY_CRITICAL, FINDING_IPOIB_COLLISION,
				ipv4_format_address(arena, head->derived.address),
				"%s would all get this address; widen the subnet, or renumber them",
				names.at);
	}
	SORT(hosts, compare_places);
}

static const char *ethernet_of(struct arena *arena, const struct host *host, const char *none)
{
	return host->ethernet ? ipv4_format_address(arena, host->ethernet) : none;
}

static const char *derived_of(struct arena *arena, const struct host *host, const char *none)
{
	return host->derived.prefix ? ipv4_format(arena, host->derived) : none;
}

static void print_json(struct arena *arena, const struct hosts *hosts,
		       const struct findings *findings)
{
	struct json document = json_document(arena), list = json_add_array(document, "hosts");

	FOR_EACH (host, hosts) {
		struct json entry = json_add_object(list, NULL);

		json_add_text(entry, "host", host->name);
		json_add_text(entry, "source", ethernet_of(arena, host, NULL));
		json_add_text(entry, "address", derived_of(arena, host, NULL));
	}
	json_add_findings(document, findings);
	json_print(document);
}

static void print_table(struct arena *arena, const struct hosts *hosts,
			const struct findings *findings)
{
	struct table table = table_start(arena, WORDS("HOST", "ETHERNET", "IPOIB"));

	FOR_EACH (host, hosts) {
		table_add(arena, &table, PLAIN, host->name);
		table_add(arena, &table, PLAIN, ethernet_of(arena, host, ""));
		table_add(arena, &table, PLAIN, derived_of(arena, host, ""));
	}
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
		char *flat = text_copy(cli->arena, *list);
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
	(cli->json ? print_json : print_table)(cli->arena, &hosts, &findings);
	return (enum status)findings_worst(&findings);
}
