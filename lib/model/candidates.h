/* SPDX-License-Identifier: MIT */
/* Which ports are ours to offer and to judge. */
#pragma once

#include "lib/model/node.h"

/* Sets each port's exclusion. */
void candidates_mark(const struct config *config, struct node *node);
/* Whether this is a container that sees other containers' virtual functions. */
bool candidates_are_in_container(const struct node *node);
