/* SPDX-License-Identifier: MIT */
/* Which ports are ours to offer and to judge. */
#pragma once

#include "lib/model/node.h"

/* Sets each port's exclusion, by ib.conf and the node's link layer. */
void candidates_mark(const struct config *config, struct node *node);
/* Once their states are known: a RoCE card whose ports are all down yields to its virtual function.
 */
void candidates_mark_parents(struct node *node);
/* Whether this is a container that sees other containers' virtual functions. */
bool candidates_are_in_container(const struct node *node);
