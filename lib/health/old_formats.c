/* SPDX-License-Identifier: MIT */
#include "lib/health/old_formats.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "lib/base/record.h"

/* State files 1: lines of fields by position. */

#define COUNTERS                                                                                   \
	"link_downed local_link_integrity_errors excessive_buffer_overrun_errors symbol_error"

static const struct layout {
	const char *file;
	const char *start; /* what the line starts with, before its fields */
	char separator;
	const char *kind, *keys;
} layouts[] = {
	{ "history", "run\t", '\t', "run", "boot_id timeouts healthy_at finished" },
	{ "history", "port\t", '\t', "port",
	  "name pci is_virtual_function was_active best_rate sampled " COUNTERS },
	{ "history", "rise\t", '\t', "rise", "since " COUNTERS },
	{ "history", "finding\t", '\t', "finding", "severity id subject message" },
	{ "drains", "", '\t', "state",
	  "phase seen_drained good_since last_drain drain_before held failing last_decision "
	  "confirmed amended" },
	{ "vpd", "boot ", ' ', "run", "boot_id" },
	{ "vpd", "", ' ', "function", "address role" },
};

static const char *convert(struct arena *arena, const struct layout *layout, const char *fields)
{
	struct strings keys = text_split(arena, layout->keys, ' ');
	struct strings values = text_split(arena, fields, layout->separator);
	struct text record = { 0 };

	if (keys.count != values.count)
		return NULL;
	text_add(arena, &record, "%s", layout->kind);
	for (size_t i = 0; i < keys.count; i++)
		text_add(arena, &record, " %s=%s", keys.at[i],
			 record_escape(arena, values.at[i], ""));
	return record.at;
}

int old_convert_version1(struct arena *arena, const char *name, struct strings *lines)
{
	FOR_EACH (line, lines) {
		const struct layout *layout = layouts, *end = layouts + LENGTH(layouts);

		while (layout < end &&
		       !(text_is(layout->file, name) && text_after(*line, layout->start)))
			layout++;
		if (layout == end ||
		    !(*line = convert(arena, layout, text_after(*line, layout->start))))
			return -1;
	}
	return 0;
}

/* State files 2: "history", "drains" and "fabric". Most of their records are the state file's. */

const char *const old_state_files[] = { "history", "drains", "fabric" };

/* The keys that tell what has changed, of whichever kind of record. */
struct old_record {
	const char *boot_id, *baseline_read_from;
	int64_t time;
	double uptime;
	const char *name, *pci, *severity, *phase;
	double best_rate;
	bool was_active, is_virtual_function, held;
	int64_t sampled, since, last_drain, drain_before;
};

#define F(member) FIELD(struct old_record, member)
static const struct field old_fields[] = {
	F(boot_id),
	F(baseline_read_from),
	F(time),
	F(uptime),
	F(name),
	F(pci),
	F(severity),
	F(phase),
	F(best_rate),
	F(was_active),
	F(is_virtual_function),
	F(held),
	F(sampled),
	F(since),
	F(last_drain),
	F(drain_before),
	{ 0 },
};

static struct old_record read_old(struct arena *arena, const char *line)
{
	struct old_record old = { .pci = "", .best_rate = -1 };

	record_read(arena, line, old_fields, &old);
	return old;
}

static struct old_record first_record(struct arena *arena, const struct strings *lines)
{
	return read_old(arena, lines->count ? lines->at[0] : "");
}

/* Version 1 has an enum's number. Of two values of a key, the later counts. */
static const char *with_word(struct arena *arena, const char *line, const char *key,
			     const char *value, const char *const words[3])
{
	int number;

	return value && number_parse_int(value, 2, &number) == 0
		       ? text_format(arena, "%s %s=%s", line, key, words[number])
		       : line;
}

/* Version 1 had no baseline, but noted each port's best rate. */
static void add_expected(struct arena *arena, const struct old_record *port, struct strings *lines)
{
	const char *colon = port->name ? strrchr(port->name, ':') : NULL;

	if (colon && port->best_rate >= 0 && port->was_active && !port->is_virtual_function)
		PUSH(arena, lines,
		     text_format(arena,
				 "expected name=%s pci=%s number=%s rate=%f since=%" PRId64
				 " link_layer=other",
				 record_escape(arena, port->name, ""),
				 record_escape(arena, port->pci, ""),
				 record_escape(arena, colon + 1, ""), port->best_rate,
				 port->sampled));
}

/* Their times were moved whenever the clock stepped, so they are steady times since this epoch. */
static void convert_history(struct arena *arena, const struct strings *history,
			    const struct node_facts *now, struct strings *lines)
{
	struct old_record run = first_record(arena, history);
	int64_t epoch = run.uptime > 0 ? run.time - (int64_t)run.uptime : 0;

	FOR_EACH (each, history) {
		struct old_record old = read_old(arena, *each);
		const char *line = *each;

		if (record_is(line, "run"))
			line = text_format(arena, "%s epoch=%" PRId64 " first_run=1 now=%" PRId64,
					   line, epoch > 0 ? epoch : 0,
					   run.time ? run.time : now->time);
		else if (record_is(line, "baseline") && !run.baseline_read_from)
			line = text_format(arena, "%s first_boot=%s", line, now->boot_id);
		else if (record_is(line, "finding"))
			line = with_word(arena, line, "severity", old.severity, severity_names);
		else if (record_is(line, "port"))
			add_expected(arena, &old, lines);
		PUSH(arena, lines, line);
	}
}

static void convert_drains(struct arena *arena, const struct strings *drains, struct strings *lines)
{
	static const char *const phases[] = { "in-service", "drained", "undraining" };
	struct old_record state = first_record(arena, drains);
	bool is_in_force =
		state.phase && !text_is(state.phase, "0") && !text_is(state.phase, phases[0]);
	int64_t since = state.since ? state.since : state.last_drain;
	struct strings all = { 0 };

	if (state.drain_before)
		PUSH(arena, &all, text_format(arena, "drain at=%" PRId64, state.drain_before));
	if (state.last_drain)
		PUSH(arena, &all, text_format(arena, "drain at=%" PRId64, state.last_drain));
	FOR_EACH (line, drains)
		PUSH(arena, &all, *line);
	FOR_EACH (each, &all) {
		const char *line = *each,
			   *rest = text_after(line, text_format(arena, "drain at=%" PRId64, since));

		if (record_is(line, "state"))
			line = with_word(arena,
					 text_format(arena, "standing%s since=%" PRId64,
						     line + strlen("state"),
						     is_in_force ? since : 0),
					 "phase", state.phase, phases);
		else if (is_in_force && rest && strchr(" ", *rest))
			line = text_format(arena, "%s end=in-force%s", line,
					   state.held ? " repeat=third" : "");
		PUSH(arena, lines, line);
	}
}

struct strings old_convert_state(struct arena *arena, const struct strings files[OLD_STATE_FILES],
				 const struct node_facts *now)
{
	const char *drains_boot = first_record(arena, &files[1]).boot_id;
	struct old_record fabric = first_record(arena, &files[2]);
	struct strings lines = { 0 };

	if (!text_is(first_record(arena, &files[0]).boot_id, now->boot_id))
		return lines;
	convert_history(arena, &files[0], now, &lines);
	if (!drains_boot || text_is(drains_boot, now->boot_id))
		convert_drains(arena, &files[1], &lines);
	FOR_EACH (line, &files[2])
		if (text_is(fabric.boot_id, now->boot_id))
			PUSH(arena, &lines,
			     record_is(*line, "run")
				     ? text_format(arena, "fabric time=%" PRId64, fabric.time)
				     : *line);
	return lines;
}

/* Reasons with no tag. */

#define N "+([0-9.])"
#define NAME "+([! ])"
#define WHY "[(]*[)]"

/* Every clause that release 0.1.0 put in a reason. */
static const char *const clauses[] = {
	"+([A-Z_])?( [(]" NAME
	"[)]), @(expected ACTIVE|but was ACTIVE in this boot|but Devices expects it ACTIVE)",
	"check the cable and the switch port",
	"the link is up, but no subnet manager has set it up: check opensm with sminfo",
	"switch its interface on with ip link set",
	"enable it with ibportstate, or reseat the cable",
	"if that is meant, run slurm-ib check --forget and resume the node",
	"gone from @(this node|" NAME "), but was ACTIVE in this boot",
	"look for the card in lspci and dmesg?(, or correct MinPorts|, or correct Devices "
	"[(]slurm-ib ports lists the names[)])",
	"Devices names it, but @(no such port exists|its link layer is not " NAME ")",
	"set the port's mode, or correct LinkLayer",
	"this InfiniBand card has no RDMA device",
	"load its driver (mlx5_ib or mlx4_ib), and see dmesg if that fails",
	N " of " N " " NAME " ports are ACTIVE, expected " N,
	"slurm-ib check gives the cure for each of the others",
	N " Gb/s, @(expected " N " [(]MinRate[)]|but ran at " N " in this boot)",
	"reseat or replace the cable?(, and check the switch port)",
	"@(" N " PCIe lanes|PCIe at " N " GT/s), expected " N,
	"reseat the card at " NAME "?(, and check the slot in the BIOS)",
	"its table lacks the partition key " NAME,
	"add GUID " NAME " to that partition in the subnet manager",
	"ACTIVE, but libibverbs cannot @(open|query) it " WHY ": see dmesg",
	"ACTIVE, but libibverbs has no provider for it: install ibverbs-providers",
	"ACTIVE, but it has no uverbs node: run modprobe ib_uverbs",
	"ACTIVE, but " NAME " does not open " WHY ": check rdma-core's udev rules",
	"the link went down " N " times?( within @(an hour|a day), expected none)",
	N " integrity and " N " overrun errors within an hour, expected none",
	"replace the cable, then run slurm-ib check --forget",
	"@(switched off|no carrier), expected up",
	"run ip link set " NAME " up",
	"check its port, and that the subnet manager allows IPoIB in its partition",
	"no such IPoIB interface",
	"this node has *: @(correct IPoIBInterface|run modprobe ib_ipoib)",
	"no IPv4 address, expected one",
	"give it one, or @(unset IPoIBInterface|correct EthernetInterface)",
	"has *, expected " NAME " [(]from " NAME " on " NAME "[)]",
	"set that, or run slurm-ib ipoib --netplan and netplan apply",
	"no address *can be derived*, as @(the copied octets are all 0 or all 255|no * has an IPv4 "
	"address)",
	"change that address, or widen IPoIBSubnet",
	"the hardware did not answer within " N " s, twice running",
	"look in dmesg for hung firmware, and reset the card or reboot",
};

enum {
	CLAUSE_MAX = 200 /* fnmatch could take long on more */
};

static bool is_known_clause(const char *clause)
{
	for (size_t i = 0; i < LENGTH(clauses) && strlen(clause) <= CLAUSE_MAX; i++)
		if (fnmatch(clauses[i], clause + (*clause == ' '), FNM_EXTMATCH) == 0)
			return true;
	return false;
}

struct old_reason old_reason_read(struct arena *arena, const char *message, bool has_tag)
{
	struct strings parts = text_split(arena, message, ';');
	const char *rate = strstr(parts.at[0], "ran at "),
		   *place = text_after(message, "gone from ");
	struct old_reason old = { !has_tag, .place = "",
				  .named_by_devices = text_after(message, "Devices names it") };

	FOR_EACH (part, &parts)
		old.is_as_written = old.is_as_written && is_known_clause(*part);
	if (rate)
		number_scan_decimal(&(const char *){ rate + strlen("ran at ") }, &old.rate);
	if (place && !text_after(place, "this node"))
		old.place = text_slice(arena, place, strcspn(place, ","));
	old.rate = old.rate < 1e6 ? old.rate : 0;
	return old;
}
