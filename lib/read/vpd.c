/* SPDX-License-Identifier: MIT */
/*
 * Finds the card that manages the NVSwitches of an HGX board. Only its VPD tells, which is slow to
 * read, never changes and is root's alone: so the answers are kept in StateDir for the boot.
 */
#include <errno.h>

#include "lib/base/record.h"
#include "lib/base/store.h"
#include "lib/read/read.h"

struct function {
	const char *address;
	enum {
		ORDINARY,
		MANAGEMENT
	} role;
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
						{ 0 } };

bool vpd_marks_management(const struct contents *vpd)
{
	return memmem(vpd->bytes, vpd->length, "SW_MNG", strlen("SW_MNG"));
}

static void load(struct answers *answers)
{
	struct arena *arena = answers->store.arena;
	struct answers saved = { 0 };
	struct strings lines;

	store_read(&answers->store, "vpd", &lines);
	FOR_EACH (line, &lines) {
		struct function function = { 0 };

		if (record_is(*line, "run"))
			record_read(arena, *line, run_fields, &saved);
		else if (record_is(*line, "function") && text_is(saved.boot_id, answers->boot_id) &&
			 record_read(arena, *line, function_fields, &function) == 0)
			PUSH(arena, &answers->functions, function);
	}
}

static void save(struct answers *answers)
{
	struct text text = { 0 };

	record_add(answers->store.arena, &text, "run", run_fields, answers);
	FOR_EACH (function, &answers->functions)
		record_add(answers->store.arena, &text, "function", function_fields, function);
	store_write(&answers->store, "vpd", text.at);
}

static bool is_management(struct sysroot *root, const struct read_request *request,
			  struct answers *answers, const struct pci *pci, struct node *node)
{
	struct contents vpd = { .bytes = "" };

	FOR_EACH (function, &answers->functions)
		if (text_is(function->address, pci->address))
			return function->role == MANAGEMENT;
	if (sysroot_private(root, &vpd, "%s/vpd", pci->directory) && errno != EINVAL) {
		node->facts.vpd_denied |= errno == EACCES || errno == EPERM;
		return false;
	}
	PUSH(root->arena, &answers->functions,
	     ((struct function){ pci->address,
				 vpd_marks_management(&vpd) ? MANAGEMENT : ORDINARY }));
	/* After each card, so that a probe that runs out of time has still got further. */
	if (request->saves_vpd)
		save(answers);
	return vpd_marks_management(&vpd);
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
	struct answers answers = { .store = { .arena = root->arena,
					      .directory = request->config->state_dir },
				   .boot_id = node->facts.boot_id };

	if (node->ports.count)
		load(&answers);
	FOR_EACH (port, &node->ports) {
		if (port->is_virtual_function || port->manages_switches ||
		    !card_matters(request, node, port) ||
		    !is_management(root, request, &answers, &port->pci, node))
			continue;
		FOR_EACH (sibling, &node->ports)
			sibling->manages_switches |= port_shares_card(port, sibling);
	}
}
