/* SPDX-License-Identifier: MIT */
/* The variables by which a job picks an entry of a RoCE port's table of GIDs. */
#pragma once

enum gid_variable {
	GID_NCCL,
	GID_NVSHMEM,
	GID_UCX,
	GID_LIBFABRIC,
	GID_VARIABLE_COUNT,
};

static inline const char *gid_variable_name(enum gid_variable variable)
{
	static const char *const names[] = { "NCCL_IB_GID_INDEX", "NVSHMEM_IB_GID_INDEX",
					     "UCX_IB_GID_INDEX", "FI_VERBS_GID_IDX" };

	return names[variable];
}
