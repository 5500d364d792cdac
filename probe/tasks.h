/* SPDX-License-Identifier: MIT */
/* One function for each enum probe_task. Each sends its answer, and returns the exit status. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/probe_request.h"

int describe_node(struct sysroot *root, const struct probe_request *request);
int watch_step(struct sysroot *root, const struct probe_request *request);
int list_files(struct sysroot *root, const struct probe_request *request);
int list_pkeys(struct sysroot *root, const struct probe_request *request);
int try_registering(struct sysroot *root, const struct probe_request *request);
int test_own_ports(struct sysroot *root, const struct probe_request *request);
