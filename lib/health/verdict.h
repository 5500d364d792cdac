/* SPDX-License-Identifier: MIT */
/* What one check has found. */
#pragma once

#include "lib/health/history.h"

struct verdict {
	struct findings findings;
	bool conclusive; /* the node was read, or the verdict is critical all the same */
	bool borrowed;	 /* it is another process's, or none, and the node is empty */
	const struct node *node;
	struct history history;
	bool forgetful; /* the history could not be saved */
};
