/* SPDX-License-Identifier: MIT */
/* Whether a name or pattern in ib.conf can name anything at all, on any node. */
#pragma once

#include <stdbool.h>

bool name_can_be_interface(const char *name);
bool pattern_can_name_port(const char *pattern);
/* "[a,b]": a list as other languages write it, which to the shell is one character. */
bool pattern_is_bracketed(const char *pattern);
/* "mlx5_[10,11]", which to the shell is mlx5_0 or mlx5_1. */
bool pattern_lists_long_numbers(const char *pattern);
bool pattern_has_wildcard(const char *pattern);
