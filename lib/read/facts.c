/* SPDX-License-Identifier: MIT */
#include "lib/read/facts.h"

#include <time.h>

struct node_facts read_facts(struct sysroot *root)
{
	const char *boot_id = sysroot_identity(root, "proc/sys/kernel/random/boot_id");
	const char *uptime = sysroot_text(root, "proc/uptime");
	struct node_facts facts = { .time = time(NULL) };
	uint64_t clock;

	if (!boot_id || strpbrk(boot_id, " \n") || STORE(facts.boot_id, boot_id) || !*boot_id)
		STORE(facts.boot_id, UNKNOWN_BOOT);
	if (uptime && (number_scan_decimal(&uptime, &facts.uptime) || facts.uptime > 1e9))
		facts.uptime = 0;
	if (!sysroot_is_live(root) && sysroot_number(root, &clock, "clock") == 0 &&
	    clock <= UINT32_MAX)
		facts.time = (int64_t)clock;
	facts.steady_time = facts.time;
	return facts;
}
