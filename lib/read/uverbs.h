/* SPDX-License-Identifier: MIT */
/* A port's device file in /dev/infiniband. In a sysroot, a plain file is its stub. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

/* Whether this very process may open it. Returns 0, or -1 with errno. It calls no firmware. */
int uverbs_try_open(const struct sysroot *root, const struct port *port);
/* Whether this is a sysroot with no such directory, in which every device counts as open. */
bool uverbs_has_no_stubs(const struct sysroot *root);
