/* SPDX-License-Identifier: MIT */
#include "probe/process.h"

#include <errno.h>
#include <grp.h>
#include <sys/prctl.h>
#include <unistd.h>

void process_set_deadline(double seconds)
{
	/* A little later than the caller's, which can then tell a late answer from a crash. */
	alarm(seconds > 0 ? (unsigned)seconds + 2 : 0);
}

int process_give_up_root(uid_t uid, gid_t gid)
{
	if (geteuid() != 0)
		return 0;
	/* To the kernel, -1 means "leave it as it is". */
	errno = EINVAL;
	if (uid == (uid_t)-1 || gid == (gid_t)-1 || setgroups(0, NULL) ||
	    setresgid(gid, gid, gid) || setresuid(uid, uid, uid))
		return -1;
	return prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ? -1
											    : 0;
}
