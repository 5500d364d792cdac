/* SPDX-License-Identifier: MIT */
/* Prints a sweep that has been judged. */
#pragma once

#include "cli/output.h"
#include "cli/sweep/sweep.h"

/* The host list of the nodes that passed, which may be "". */
const char *sweep_good_nodes(const struct sweep *sweep);
/* Nodes by rails, with equal rows folded. With eight rails it fits 80 columns and 24 lines. */
struct table sweep_grid(const struct sweep *sweep);
void sweep_print(const struct sweep *sweep);
void sweep_print_json(const struct sweep *sweep);
