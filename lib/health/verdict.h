/* SPDX-License-Identifier: MIT */
/* What one check has found. */
#pragma once

#include "lib/health/history.h"

struct verdict {
	struct findings findings;
	bool conclusive; /* the node was read, or the verdict is critical all the same */
	bool is_copied;	 /* from a concurrent run, which kept no port data; so the node is empty */
	const struct node *node;
	struct history history;
	bool is_unsaved; /* the history could not be saved */
};
