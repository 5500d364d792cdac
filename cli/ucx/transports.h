/* SPDX-License-Identifier: MIT */
/* For doctor: what UCX has on this host, whatever UCX_TLS and UCX_NET_DEVICES say. */
#pragma once

/* Prints "version V", "component NAME" and, for verbs, "lane TRANSPORT/DEVICE". Returns 0 or -1. */
int transports_print(void);
