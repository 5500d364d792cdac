/* SPDX-License-Identifier: MIT */
#include "probe/tcp/owners.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/sysroot.h"

enum {
	PROCESSES_MAX = 65536,
	DESCRIPTORS_MAX = 1 << 20
};

struct search {
	DIR *descriptors; /* of one process */
	size_t descriptors_left;
	struct inodes sockets;
};

static int compare_inodes(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return COMPARE(a, b);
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
			if (pids->count < PROCESSES_MAX)
				PUSH(root->arena, pids, (int)child);
	}
}

/* A job chooses how many descriptors it has, so only their inodes are kept. */
static int add_sockets(struct arena *arena, void *context)
{
	struct search *search = context;
	const struct dirent *entry;

	while (search->descriptors_left && (entry = readdir(search->descriptors))) {
		char target[sizeof("socket:[18446744073709551615]")] = "";
		uint64_t inode;

		search->descriptors_left--;
		if (readlinkat(dirfd(search->descriptors), entry->d_name, target,
			       sizeof(target) - 1) < 0)
			continue;

		const char *digits = text_after(target, "socket:[");
		if (digits && number_scan(&digits, 10, &inode) == 0)
			PUSH(arena, &search->sockets, inode);
	}
	return 0;
}

/* These carry a job's input, output and files between its nodes, and none of its messages. */
static bool is_launcher(const struct sysroot *root, int pid)
{
	static const char *const launchers[] = {
		"srun",	 "sattach", "sbcast", "slurmstepd",    "orterun",
		"orted", "prte",    "prted",  "mpiexec.hydra", "hydra_pmi_proxy",
	};
	char path[PATH_MAX] = "";

	if (readlink(sysroot_path(root, "proc/%d/exe", pid), path, sizeof(path) - 1) < 0)
		return false;
	for (size_t i = 0; i < LENGTH(launchers); i++) {
		const char *rest = text_after(text_basename(path), launchers[i]);

		if (text_is(rest, "") || text_is(rest, " (deleted)"))
			return true;
	}
	return false;
}

struct inodes sockets_of(struct arena *arena, const struct numbers *ancestors)
{
	struct sysroot root = sysroot_at(arena, NULL);
	struct search search = { .descriptors_left = DESCRIPTORS_MAX };
	struct numbers pids = { 0 };

	FOR_EACH (ancestor, ancestors)
		PUSH(arena, &pids, *ancestor);
	for (size_t i = 0; i < pids.count && search.descriptors_left; i++) {
		search.descriptors =
			is_launcher(&root, pids.at[i])
				? NULL
				: opendir(sysroot_path(&root, "proc/%d/fd", pids.at[i]));
		if (search.descriptors) {
			arena_run(arena, add_sockets, &search, -1);
			closedir(search.descriptors);
		}
		add_children(&root, pids.at[i], &pids);
	}
	SORT(&search.sockets, compare_inodes);
	return search.sockets;
}

struct numbers processes_of_job(struct arena *arena, uint64_t job_id)
{
	const char *wanted = text_format(arena, "SLURM_JOB_ID=%" PRIu64, job_id);
	struct sysroot root = sysroot_at(arena, NULL);
	struct strings entries = sysroot_list(&root, "proc");
	struct numbers pids = { 0 };

	FOR_EACH (entry, &entries) {
		struct contents variables;
		int pid;

		if (number_parse_int(*entry, INT32_MAX, &pid) ||
		    sysroot_private(&root, &variables, "proc/%d/environ", pid))
			continue;
		for (const char *at = variables.bytes; at < variables.bytes + variables.length;
		     at += strlen(at) + 1)
			if (text_is(at, wanted))
				PUSH(arena, &pids, pid);
	}
	return pids;
}

bool sockets_have(const struct inodes *sockets, uint64_t inode)
{
	return sockets->count &&
	       bsearch(&inode, sockets->at, sockets->count, sizeof(inode), compare_inodes);
}
