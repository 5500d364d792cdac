/* SPDX-License-Identifier: MIT */
/*
 * Finds the card that manages the NVSwitches of an HGX board, and the card that a Data Direct
 * function belongs to. Only their VPD tells, which is slow to read, never changes and is root's
 * alone. So the caller keeps the answers in StateDir for the boot.
 */
#include <errno.h>

#include "probe/answer.h"
#include "probe/node/read.h"

#define NO_CHIP "none"

enum {
	LARGE_RESOURCE = 0x80,
	READ_ONLY_RESOURCE = 0x90,
	HEADER_BYTES = 3 /* of a large resource, and of a keyword */
};

static bool vpd_marks_management(const struct contents *vpd)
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

/* The chip is NULL if it is not known: the VPD cannot be read, or state format 1 had no chip. */
static struct vpd look_up(struct sysroot *root, struct vpds *known, const struct pci *pci,
			  bool needs_chip, struct node *node)
{
	struct contents image = { .bytes = "" };
	struct text record = { 0 };

	FOR_EACH (vpd, known)
		if (text_is(vpd->address, pci->address) && (vpd->chip || !needs_chip))
			return *vpd;
	if (sysroot_private(root, &image, "%s/vpd", pci->directory) && errno != EINVAL) {
		node->facts.vpd_denied |= errno == EACCES || errno == EPERM;
		return (struct vpd){ .role = VPD_ORDINARY };
	}

	const char *chip = vpd_chip(root->arena, &image);
	struct vpd vpd = { .role = vpd_marks_management(&image) ? VPD_MANAGEMENT : VPD_ORDINARY,
			   .chip = *chip ? chip : NO_CHIP };
	STORE(vpd.address, pci->address);
	PUSH(root->arena, known, vpd);
	/* It is sent at once, so that a probe that runs out of time has still got further. */
	record_add(root->arena, &record, "vpd", vpd_fields, &vpd);
	answer_send(&record);
	return vpd;
}

static bool card_matters(const struct probe_request *request, const struct node *node,
			 const struct port *member)
{
	FOR_EACH (port, &node->ports)
		if (port_shares_card(member, port) &&
		    (reads_every_port(request) ||
		     (port->link_layer == node->facts.link_layer &&
		      !port_matches_any(node, port, &request->config->exclude_devices))))
			return true;
	return false;
}

void read_vpd(struct sysroot *root, const struct probe_request *request, struct vpds *known,
	      struct node *node)
{
	FOR_EACH (port, &node->ports) {
		if (port->is_virtual_function || port->manages_switches ||
		    !card_matters(request, node, port) ||
		    look_up(root, known, &port->pci, false, node).role != VPD_MANAGEMENT)
			continue;
		FOR_EACH (sibling, &node->ports)
			sibling->manages_switches |= port_shares_card(port, sibling);
	}
}

void read_data_direct(struct sysroot *root, const struct probe_request *request, struct vpds *known,
		      const struct pci *function, struct node *node)
{
	const char *chip = look_up(root, known, function, true, node).chip;

	if (!chip || text_is(chip, NO_CHIP))
		return;
	FOR_EACH (port, &node->ports) {
		if (!port->is_adapter || port->is_virtual_function ||
		    !card_matters(request, node, port) ||
		    !text_is(look_up(root, known, &port->pci, true, node).chip, chip))
			continue;
		FOR_EACH (same, &node->ports)
			if (same->is_adapter && text_is(same->physical, port->physical))
				same->data_direct = *function;
	}
}
