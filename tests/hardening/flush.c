/* SPDX-License-Identifier: MIT */
/* Linked into the coverage build only. Children leave by _exit, which would lose their counts. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LAB_COUNTS "/run/lab/counts"

void __gcov_dump(void);
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);
void faults_disarm(void) __attribute__((weak));

/* A lab's nodes see the build read-only, and one user may not add to another's files. */
static void redirect_counts(void)
{
	/* A probe that has given up root has no new privileges. */
	const char *parent =
		prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ? getenv("OTHERS_COUNTS") : NULL;
	char directory[PATH_MAX];

	if (access(LAB_COUNTS, F_OK) == 0)
		parent = LAB_COUNTS;
	if (!parent)
		return;
	snprintf(directory, sizeof(directory), "%s/%u", parent, geteuid());
	setenv("GCOV_PREFIX", directory, 1);
}

/* Writing the counts must not meet the faults that were meant for the product. */
__attribute__((destructor)) static void before_writing(void)
{
	if (faults_disarm != NULL)
		faults_disarm();
	redirect_counts();
}

void __wrap__exit(int status)
{
	before_writing();
	__gcov_dump();
	__real__exit(status);
}
