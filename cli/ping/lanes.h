/* SPDX-License-Identifier: MIT */
/* Reads what UCX prints about itself. A lane is "transport/device", as in "rc_mlx5/mlx5_0:1". */
#pragma once

#include "lib/base/text.h"

/* The lanes that carry an endpoint's data, with commas between, from ucp_ep_print_info. */
const char *lanes_of_endpoint(struct arena *arena, const char *info);
/* The RDMA ports that a context may use, from ucp_context_print_info. */
struct strings lanes_rdma_ports(struct arena *arena, const char *info);

/* The port of a lane whose transport is an RDMA one, or NULL. */
const char *lane_rdma_port(const char *lane);
bool lanes_take_tcp(const char *lanes);
