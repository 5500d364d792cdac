/* SPDX-License-Identifier: MIT */
/*
 * Finds the card that manages the NVSwitches of an HGX board. Only its VPD tells, which is slow to
 * read, never changes and is root's alone: so the answers are kept in StateDir for the boot.
 */
#include <errno.h>

#include "lib/read/read.h"
#include "lib/store.h"

struct answers {
	struct store store;
	bool keep;
	struct strings lines; /* "boot ID", then "ADDRESS management" or "ADDRESS ordinary" */
};

bool vpd_marks_management(const struct contents *vpd)
{
	return memmem(vpd->bytes, vpd->length, "SW_MNG", strlen("SW_MNG"));
}

static bool is_management(struct sysroot *root, struct answers *answers, const struct pci *pci,
			  struct node *node)
{
	const char *management = text_format(root->arena, "%s management", pci->address);
	const char *ordinary = text_format(root->arena, "%s ordinary", pci->address);
	struct contents vpd = { .bytes = "" };

	if (strings_have(&answers->lines, management))
		return true;
	if (strings_have(&answers->lines, ordinary))
		return false;
	if (sysroot_private(root, &vpd, "%s/vpd", pci->folder) && errno != EINVAL) {
		node->facts.vpd_denied |= errno == EACCES || errno == EPERM;
		return false;
	}
	PUSH(root->arena, &answers->lines, vpd_marks_management(&vpd) ? management : ordinary);
	/* After each card, so that a probe that runs out of time has still got further. */
	if (answers->keep)
		store_write(&answers->store, "vpd",
			    text_format(root->arena, "%s\n",
					text_join(root->arena, &answers->lines, "\n")));
	return vpd_marks_management(&vpd);
}

static void load_answers(struct answers *answers, const struct node *node)
{
	struct arena *arena = answers->store.arena;
	const char *boot = text_format(arena, "boot %s", node->facts.boot_id);
	struct strings kept;

	PUSH(arena, &answers->lines, boot);
	if (store_read(&answers->store, "vpd", &kept) == 0 && kept.count &&
	    text_is(kept.at[0], boot))
		for (size_t i = 1; i < kept.count; i++)
			PUSH(arena, &answers->lines, kept.at[i]);
}

static bool card_matters(const struct config *config, unsigned scope, const struct node *node,
			 const char *card)
{
	FOR_EACH (port, &node->ports)
		if (text_is(port->card, card) &&
		    ((scope & READ_DETAILS) ||
		     (port->link_layer == config->link_layer &&
		      !port_matches_any(node, port, &config->exclude_devices))))
			return true;
	return false;
}

void read_vpd(struct sysroot *root, const struct config *config, unsigned scope, struct node *node)
{
	struct answers answers = { .store = { .arena = root->arena, .folder = config->state_dir },
				   .keep = scope & READ_KEEP_VPD };

	if (node->ports.count)
		load_answers(&answers, node);
	FOR_EACH (port, &node->ports) {
		if (!*port->card || port->is_virtual_function || port->manages_switches ||
		    !card_matters(config, scope, node, port->card) ||
		    !is_management(root, &answers, &port->pci, node))
			continue;
		FOR_EACH (sibling, &node->ports)
			sibling->manages_switches |= text_is(sibling->card, port->card);
	}
}
