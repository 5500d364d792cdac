/* SPDX-License-Identifier: MIT */
/* Linked into the coverage build only. Children leave by _exit, which would lose their counts. */
#include <stddef.h>

void __gcov_dump(void);
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);
void faults_disarm(void) __attribute__((weak));

/* Writing the counts must not meet the faults that were meant for the product. */
__attribute__((destructor)) static void before_writing(void)
{
	if (faults_disarm != NULL)
		faults_disarm();
}

void __wrap__exit(int status)
{
	before_writing();
	__gcov_dump();
	__real__exit(status);
}
