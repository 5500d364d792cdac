/* SPDX-License-Identifier: MIT */
/* Which sockets a tree of processes holds. */
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/sysroot.h"
#include "lib/read/tcp.h"

enum {
	PROCESSES_MAX = 65536
};

static int compare_inodes(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void add_children(struct sysroot *root, int pid, struct numbers *pids)
{
	struct strings threads = sysroot_list(root, "proc/%d/task", pid);

	FOR_EACH (thread, &threads) {
		struct contents list;
		uint64_t child;

		if (sysroot_private(root, &list, "proc/%d/task/%s/children", pid, *thread))
			continue;
		for (const char *at = list.bytes; number_scan(&at, 10, &child) == 0;
		     at += *at == ' ')
			if ((pid_t)child != getpid() && pids->count < PROCESSES_MAX)
				PUSH(root->arena, pids, (int)child);
	}
}

static void add_sockets(struct sysroot *root, int pid, struct inodes *sockets)
{
	struct strings descriptors = sysroot_list(root, "proc/%d/fd", pid);

	FOR_EACH (descriptor, &descriptors) {
		const char *target = sysroot_link(root, "proc/%d/fd/%s", pid, *descriptor);
		const char *digits = target ? text_after(target, "socket:[") : NULL;
		uint64_t inode;

		if (digits && number_scan(&digits, 10, &inode) == 0)
			PUSH(root->arena, sockets, inode);
	}
}

struct inodes sockets_below(struct arena *arena, pid_t ancestor)
{
	struct sysroot root = sysroot_at(arena, NULL);
	struct inodes sockets = { 0 };
	struct numbers pids = { 0 };

	add_children(&root, ancestor, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		add_sockets(&root, pids.at[i], &sockets);
		add_children(&root, pids.at[i], &pids);
	}
	SORT(&sockets, compare_inodes);
	return sockets;
}

bool sockets_have(const struct inodes *sockets, uint64_t inode)
{
	return sockets->count &&
	       bsearch(&inode, sockets->at, sockets->count, sizeof(inode), compare_inodes);
}
