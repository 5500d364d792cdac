/* SPDX-License-Identifier: MIT */
/* Sends datagrams through libibumad. Only opening a port needs root. */
#pragma once

#include "lib/base/sysroot.h"
#include "probe/fabric/survey.h"

/* Fills in the wire's exchange. On OBSTACLE_NONE, the port must be closed again. */
enum obstacle wire_open(struct sysroot *root, const struct port *port, struct wire *wire);
void wire_close(struct wire *wire);
