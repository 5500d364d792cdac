/* SPDX-License-Identifier: MIT */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

/* The boot and the time. They come from no device, so reading them cannot hang. */
struct node_facts read_facts(struct sysroot *root);
