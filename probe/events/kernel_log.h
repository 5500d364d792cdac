/* SPDX-License-Identifier: MIT */
/* What the drivers have written to the kernel log about their cards. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

/* Returns a descriptor, or -1 with errno. Only opening may need root. */
int kernel_log_open(const struct sysroot *root);
/* Adds the events of the records that are unread. Returns 0, or -1 with errno. */
int kernel_log_read(const struct sysroot *root, int fd, struct card_events *events);
/* Adds the event of one record of /dev/kmsg, if it has one. */
void kernel_log_add_event(struct arena *arena, const char *record, struct card_events *events);
