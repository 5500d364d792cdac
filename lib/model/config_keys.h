/* SPDX-License-Identifier: MIT */
/* The keys of ib.conf and the forms of their values. */
#pragma once

#include "lib/model/config.h"

struct config config_defaults(void);

/* Keys are numbered from 0. Returns NULL after the last. */
const char *config_key_name(size_t key);
/* Returns the number of the key, or -1. */
int config_key_find(const char *name);
const char *config_key_nearest(const char *name);

/* These return NULL, or what is wrong with the value and how to fix it. */
const char *config_key_set(struct arena *arena, struct config *config, int key, const char *value,
			   const char **warning);
const char *config_parse_stacks(struct arena *arena, const char *value, unsigned *stacks);
const char *config_parse_patterns(struct arena *arena, const char *value, struct strings *patterns);

/* The words for enum device_mode, up to DEVICES_LIBRARY, and then NULL. */
extern const char *const device_mode_words[];
