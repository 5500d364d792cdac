/* SPDX-License-Identifier: MIT */
#include "lib/model/ucx_tls.h"

#include "lib/base/text.h"

enum {
	RC_VERBS = 1 << 0,
	RC_MLX5 = 1 << 1,
	DC_MLX5 = 1 << 2,
	UD_VERBS = 1 << 3,
	UD_MLX5 = 1 << 4,
	UD_WIREUP = 1 << 5,
	TCP = 1 << 6,
	CUDA_COPY = 1 << 7,
	ROCM_COPY = 1 << 8,

	RC = RC_VERBS | RC_MLX5,
	UD = UD_VERBS | UD_MLX5,
	RDMA = RC | DC_MLX5 | UD,
	EVERYTHING = RDMA | TCP | CUDA_COPY | ROCM_COPY,
};

enum {
	VALUE_MAX = 1024
};

static const struct {
	const char *name;
	unsigned transports;
	bool alias;
} names[] = {
	{ "rc_verbs", RC_VERBS, false },
	{ "rc_mlx5", RC_MLX5, false },
	{ "dc_mlx5", DC_MLX5, false },
	{ "ud_verbs", UD_VERBS, false },
	{ "ud_mlx5", UD_MLX5, false },
	{ "tcp", TCP, false },
	{ "cuda_copy", CUDA_COPY, false },
	{ "rocm_copy", ROCM_COPY, false },
	{ "ib", RDMA, true },
	{ "rc", RC | UD_WIREUP, true },
	{ "rc_v", RC_VERBS | UD_WIREUP, true },
	{ "rc_x", RC_MLX5 | UD_WIREUP, true },
	{ "dc", DC_MLX5 | UD_WIREUP, true },
	{ "dc_x", DC_MLX5 | UD_WIREUP, true },
	{ "ud", UD, true },
	{ "ud_v", UD_VERBS, true },
	{ "ud_x", UD_MLX5, true },
	{ "cuda", CUDA_COPY, true },
	{ "rocm", ROCM_COPY, true },
};

/* "\name" bypasses the aliases, and "name:aux" is for wire-up only. */
static unsigned transports_of(const char *entry)
{
	bool no_alias = *entry == '\\';

	for (size_t i = 0; i < LENGTH(names); i++) {
		const char *rest = text_after(entry + no_alias, names[i].name);

		if (no_alias && names[i].alias)
			continue;
		if (text_is(rest, ""))
			return names[i].transports;
		if (text_is(rest, ":aux"))
			return (names[i].transports & UD ? UD_WIREUP : 0) |
			       (names[i].transports & TCP);
	}
	return 0;
}

struct ucx_tls ucx_tls_parse(struct arena *arena, const char *value)
{
	bool negated = *value == '^';
	struct strings entries = text_split(arena, value + negated, ',');
	unsigned left = 0;

	FOR_EACH (entry, &entries)
		left |= transports_of(*entry);
	if (negated)
		left = EVERYTHING & ~left;
	else if (strings_have(&entries, "all")) /* beside another name it is fatal */
		left = entries.count == 1 ? EVERYTHING : 0;

	return (struct ucx_tls){
		.rdma = left & RDMA,
		.tcp = left & TCP,
		.wires_up_over_tcp = (left & TCP) && !(left & (UD | UD_WIREUP)),
		.cuda = left & CUDA_COPY,
		.rocm = left & ROCM_COPY,
	};
}

bool ucx_tls_is_well_formed(const char *value)
{
	value += *value == '^';
	size_t length = strspn(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789_,:\\");

	return length > 0 && length <= VALUE_MAX && !value[length];
}
