/* SPDX-License-Identifier: MIT */
/* The state file "vpd": what each card's vital product data has said in this boot. */
#pragma once

#include "lib/model/node.h"

struct vpds vpd_file_load(struct arena *arena, const struct config *config, const char *boot_id);
/* Adds what a probe has read. After a failure, the next probe only has to read it again. */
void vpd_file_add(struct arena *arena, const struct config *config, const char *boot_id,
		  const struct vpds *added);
