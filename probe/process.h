/* SPDX-License-Identifier: MIT */
/* The probe's own process: its deadline and its privileges. */
#pragma once

#include <sys/types.h>

enum {
	NOBODY = 65534 /* as a number, since looking up a name may wait for a directory server */
};

/* Ends the process with SIGALRM soon after this time, even if no caller waits. 0 cancels that. */
void process_set_deadline(double seconds);
/*
 * If the process is root's, it takes this uid and gid for good, with no other group. That user
 * cannot trace it, and so cannot reach what it has opened as root. Returns 0, or -1 with errno.
 */
int process_give_up_root(uid_t uid, gid_t gid);
