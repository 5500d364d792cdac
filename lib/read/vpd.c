/* SPDX-License-Identifier: MIT */
/*
 * Finds the card that manages the NVSwitches of an HGX board, and the card that a Data Direct
 * function belongs to. Only their VPD tells, which is slow to read, never changes and is root's
 * alone: so the answers are kept in StateDir for the boot.
 */
#include <errno.h>

#include "lib/base/record.h"
#include "lib/base/store.h"
#include "lib/read/read.h"

#define NO_CHIP "none"

enum {
	LARGE_RESOURCE = 0x80,
	READ_ONLY_RESOURCE = 0x90,
	HEADER_BYTES = 3 /* of a large resource, and of a keyword */
};

struct function {
	const char *address;
	enum {
		ORDINARY,
		MANAGEMENT
	} role;
	const char *chip;
};

struct answers {
	struct store store;
	const char *boot_id;
	struct {
		ARRAY_OF(struct function);
	} functions;
};

static const struct field run_fields[] = { FIELD(struct answers, boot_id), { 0 } };
static const char *const roles[] = { "ordinary", "management", NULL };
static const struct field function_fields[] = { FIELD(struct function, address),
						WORD_FIELD(struct function, role, roles),
						FIELD(struct function, chip),
						{ 0 } };

bool vpd_marks_management(const struct contents *vpd)
{
	return memmem(vpd->bytes, vpd->length, "SW_MNG", strlen("SW_MNG"));
}

static size_t resource_size(const unsigned char *header)
{
	return HEADER_BYTES + (size_t)(header[1] | header[2] << 8);
}

const char *vpd_chip(struct arena *arena, const struct contents *vpd)
{
	const unsigned char *bytes = (const unsigned char *)vpd->bytes;
	size_t at = 0;

	while (at + HEADER_BYTES <= vpd->length && (bytes[at] & LARGE_RESOURCE) &&
	       bytes[at] != READ_ONLY_RESOURCE)
		at += resource_size(bytes + at);
	if (at + HEADER_BYTES > vpd->length || bytes[at] != READ_ONLY_RESOURCE)
		return "";

	size_t end = at + resource_size(bytes + at);
	end = end < vpd->length ? end : vpd->length;
	for (at += HEADER_BYTES; at + HEADER_BYTES <= end;
	     at += HEADER_BYTES + (size_t)bytes[at + 2])
		if (memcmp(bytes + at, "V3", 2) == 0 && at + HEADER_BYTES + bytes[at + 2] <= end)
			return text_slice(arena, vpd->bytes + at + HEADER_BYTES, bytes[at + 2]);
	return "";
}

struct contents vpd_image(struct arena *arena, const char *chip)
{
	int length = (int)strlen(chip);

	return (struct contents){ text_format(arena, "%c%c%cV3%c%s", READ_ONLY_RESOURCE,
					      HEADER_BYTES + length, 0, length, chip),
				  (size_t)(HEADER_BYTES + HEADER_BYTES + length) };
}

static struct answers load(struct arena *arena, const struct config *config,
			   const struct node *node)
{
	struct answers answers = { .store = config_state_store(arena, config),
				   .boot_id = node->facts.boot_id };
	struct answers saved = { 0 };
	struct strings lines;

	store_read(&answers.store, "vpd", &lines);
	FOR_EACH (line, &lines) {
		struct function function = { 0 };

		if (record_is(*line, "run"))
			record_read(arena, *line, run_fields, &saved);
		else if (record_is(*line, "function") && text_is(saved.boot_id, answers.boot_id) &&
			 record_read(arena, *line, function_fields, &function) == 0)
			PUSH(arena, &answers.functions, function);
	}
	return answers;
}

static void save(struct answers *answers)
{
	struct text text = { 0 };

	record_add(answers->store.arena, &text, "run", run_fields, answers);
	FOR_EACH (function, &answers->functions)
		record_add(answers->store.arena, &text, "function", function_fields, function);
	store_write(&answers->store, "vpd", text.at);
}

/* The chip is NULL if it is not known: the VPD cannot be read, or release 0.1.0 noted it. */
static struct function look_up(struct sysroot *root, const struct read_request *request,
			       struct answers *answers, const struct pci *pci, bool needs_chip,
			       struct node *node)
{
	struct contents vpd = { .bytes = "" };

	FOR_EACH (function, &answers->functions)
		if (text_is(function->address, pci->address) && (function->chip || !needs_chip))
			return *function;
	if (request->scope & READ_ONLY_FAULTS)
		return (struct function){ 0 };
	if (sysroot_private(root, &vpd, "%s/vpd", pci->directory) && errno != EINVAL) {
		node->facts.vpd_denied |= errno == EACCES || errno == EPERM;
		return (struct function){ 0 };
	}

	const char *chip = vpd_chip(root->arena, &vpd);
	struct function function = { pci->address,
				     vpd_marks_management(&vpd) ? MANAGEMENT : ORDINARY,
				     *chip ? chip : NO_CHIP };
	PUSH(root->arena, &answers->functions, function);
	/* After each card, so that a probe that runs out of time has still got further. */
	if (request->keeps_state)
		save(answers);
	return function;
}

static bool card_matters(const struct read_request *request, const struct node *node,
			 const struct port *member)
{
	FOR_EACH (port, &node->ports)
		if (port_shares_card(member, port) &&
		    ((request->scope & READ_DETAILS) ||
		     (port->link_layer == request->config->link_layer &&
		      !port_matches_any(node, port, &request->config->exclude_devices))))
			return true;
	return false;
}

void read_vpd(struct sysroot *root, const struct read_request *request, struct node *node)
{
	if (!node->ports.count)
		return;

	struct answers answers = load(root->arena, request->config, node);
	FOR_EACH (port, &node->ports) {
		if (port->is_virtual_function || port->manages_switches ||
		    !card_matters(request, node, port) ||
		    look_up(root, request, &answers, &port->pci, false, node).role != MANAGEMENT)
			continue;
		FOR_EACH (sibling, &node->ports)
			sibling->manages_switches |= port_shares_card(port, sibling);
	}
}

void read_data_direct(struct sysroot *root, const struct read_request *request,
		      const struct pci *function, struct node *node)
{
	struct answers answers = load(root->arena, request->config, node);
	const char *chip = look_up(root, request, &answers, function, true, node).chip;

	if (!chip || text_is(chip, NO_CHIP))
		return;
	FOR_EACH (port, &node->ports)
		if (port->is_adapter && !port->is_virtual_function &&
		    card_matters(request, node, port) &&
		    text_is(look_up(root, request, &answers, &port->pci, true, node).chip, chip))
			port->data_direct = *function;
}
