/* SPDX-License-Identifier: MIT */
/* The last resort against a call into UCX, PMIx or a driver that never returns. */
#pragma once

/* Unless this is called again first, the process exits with the status soon after the deadline. */
void watchdog_set(double deadline, int status);
