/* SPDX-License-Identifier: MIT */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/meter.h"

/* The traffic counters of the ports and interfaces. */
struct meters meters_read(struct sysroot *root, const struct node *node);
struct meter meter_of_port(struct sysroot *root, const struct port *port);
/* Adds the port's errors, retries and waiting. Most of these reads call the firmware. */
void meter_read_strain(struct sysroot *root, const struct port *port, struct meter *meter);
