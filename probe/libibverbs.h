/* SPDX-License-Identifier: MIT */
/* libibverbs, loaded at run time, so that a node without it still has every other check. */
#pragma once

#include <infiniband/verbs.h>

#include "lib/base/text.h"

/* clang-format off */
#define VERB_TABLE(ROW) \
	ROW(get_device_list) ROW(get_device_name) ROW(open_device) ROW(close_device) ROW(query_port) \
	ROW(alloc_pd) ROW(reg_mr) ROW(dereg_mr) ROW(create_cq) ROW(destroy_cq) \
	ROW(create_qp) ROW(modify_qp) ROW(destroy_qp)
/* clang-format on */

struct verbs {
#define AS_POINTER(name) __typeof__(&ibv_##name) name; /* NOLINT(bugprone-macro-parentheses) */
	VERB_TABLE(AS_POINTER)
#undef AS_POINTER
	struct ibv_device **devices;
	const char *problem; /* why there is no list of devices */
	int shortage;	     /* an errno that may have cut the list short, or 0 */
};

/* It is never unloaded, as its providers would not survive that. */
struct verbs verbs_load(struct arena *arena);
/* NULL if it is not listed. */
struct ibv_device *verbs_find(const struct verbs *verbs, const char *name);
/* Returns 0, or an errno. */
int verbs_query_port(const struct verbs *verbs, struct ibv_context *context, int number,
		     struct ibv_port_attr *attributes);
