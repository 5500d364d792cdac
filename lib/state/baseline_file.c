/* SPDX-License-Identifier: MIT */
/* A baseline's records. */
#include "lib/state/state_records.h"

enum {
	RECORDS_MAX = 4096 /* ports and cards are compared in pairs */
};

struct card {
	uint64_t guid;
};

static const char *const origins[] = { "new", "inherited", "own", NULL };
static const char *const link_layers[] = { "InfiniBand", "Ethernet", "other", NULL };

static const struct field baseline_fields[] = {
	WORD_FIELD(struct baseline, origin, origins),
	FIELD(struct baseline, selection),
	FIELD(struct baseline, accepted),
	{ 0 },
};

static const struct field card_fields[] = { FIELD(struct card, guid), { 0 } };

static const struct field port_fields[] = {
	FIELD(struct expected_port, name),
	FIELD(struct expected_port, rate),
	FIELD(struct expected_port, guid),
	FIELD(struct expected_port, pci),
	FIELD(struct expected_port, number),
	FIELD(struct expected_port, interface),
	WORD_FIELD(struct expected_port, link_layer, link_layers),
	FIELD(struct expected_port, prefix),
	FIELD_AS("pcie_width", struct expected_port, path[PCIE_WIDTH]),
	FIELD_AS("pcie_speed", struct expected_port, path[PCIE_SPEED]),
	FIELD(struct expected_port, switch_guid),
	FIELD(struct expected_port, switch_port),
	FIELD(struct expected_port, switch_name),
	FIELD(struct expected_port, had_uplink),
	FIELD(struct expected_port, accepted),
	FIELD(struct expected_port, since),
	{ 0 },
};

const struct field waiver_fields[] = {
	FIELD(struct waiver, id),    FIELD(struct waiver, subject), FIELD(struct waiver, key),
	FIELD(struct waiver, level), FIELD(struct waiver, since),   { 0 },
};

const char *baseline_format(struct arena *arena, const struct baseline *baseline)
{
	struct text text = { 0 };

	record_add(arena, &text, "baseline", baseline_fields, baseline);
	record_add(arena, &text, "inherited", tag_fields, &baseline->inherited);
	FOR_EACH (guid, &baseline->cards)
		record_add(arena, &text, "card", card_fields, &(struct card){ *guid });
	FOR_EACH (port, &baseline->ports)
		record_add(arena, &text, "expected", port_fields, port);
	FOR_EACH (waiver, &baseline->waivers)
		record_add(arena, &text, "waiver", waiver_fields, waiver);
	return text.at;
}

int waiver_parse(struct arena *arena, const char *line, struct waivers *waivers)
{
	struct waiver waiver = { .id = "", .subject = "" };

	if (record_read(arena, line, waiver_fields, &waiver) || !waiver.key ||
	    waivers->count > RECORDS_MAX)
		return -1;
	PUSH(arena, waivers, waiver);
	return 0;
}

static int read_line(struct arena *arena, const char *line, struct baseline *baseline)
{
	struct expected_port port = { .pci = "" };
	struct card card = { 0 };

	if (record_is(line, "baseline"))
		return record_read(arena, line, baseline_fields, baseline);
	if (record_is(line, "inherited"))
		return record_read(arena, line, tag_fields, &baseline->inherited);
	if (record_is(line, "waiver"))
		return waiver_parse(arena, line, &baseline->waivers);
	if (record_is(line, "card")) {
		if (record_read(arena, line, card_fields, &card) || !card.guid)
			return -1;
		PUSH(arena, &baseline->cards, card.guid);
	} else if (record_is(line, "expected")) {
		if (record_read(arena, line, port_fields, &port) || !port.name)
			return -1;
		PUSH(arena, &baseline->ports, port);
	}
	return baseline->cards.count + baseline->ports.count > RECORDS_MAX ? -1 : 0;
}

int baseline_parse(struct arena *arena, const struct strings *lines, struct baseline *baseline)
{
	struct baseline parsed = { 0 };

	*baseline = parsed;
	FOR_EACH (line, lines)
		if (read_line(arena, *line, &parsed))
			return -1;
	*baseline = parsed;
	return 0;
}
