/* SPDX-License-Identifier: MIT */
#include "cli/ucx/watchdog.h"

#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"

/* Our own deadlines must have the time to act first: they can name the node. */
static const double margin_seconds = 5;

static volatile sig_atomic_t exit_status;

static void bark(int number)
{
	static const char message[] =
		"slurm-ib: ping gives up: a call into UCX or PMIx does not return, as happens with "
		"a low memlock limit or a dead node; run srun slurm-ib doctor\n";
	ssize_t written = write(STDERR_FILENO, message, sizeof(message) - 1);

	(void)number;
	(void)written;
	_exit(exit_status);
}

void watchdog_set(double deadline, int status)
{
	exit_status = status;
	signal(SIGALRM, bark);
	alarm((unsigned)(MAX(deadline - clock_now(), 0) + margin_seconds));
}
