/* SPDX-License-Identifier: MIT */
#include "lib/base/cgroup.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

#define MOUNT_POINT "/sys/fs/cgroup"

enum {
	LIST_SIZE_MAX = 65536
};

/* "SCOPE/JOB/step_N/slurm" leads to "SCOPE/system". Slurm 26.05 gives JOB no fixed prefix. */
static const char *outside_version_2(struct arena *arena, const char *path)
{
	const char *step = strstr(path, "/step_");
	const char *job = step ? memrchr(path, '/', (size_t)(step - path)) : NULL;

	return job ? text_format(arena, MOUNT_POINT "%.*s/system", (int)(job - path), path) : NULL;
}

/* A line is "NUMBER:CONTROLLERS:PATH", with no controllers under cgroup v2. */
const char *cgroup_outside_job(struct arena *arena, const char *line)
{
	const char *controllers = strchr(line, ':');
	const char *path = controllers ? strchr(++controllers, ':') : NULL;

	if (!path)
		return NULL;
	if (path == controllers)
		return outside_version_2(arena, path + 1);
	if (!strstr(path, "/job_"))
		return NULL;
	return text_format(arena, MOUNT_POINT "/%.*s", (int)(path - controllers), controllers);
}

void cgroup_leave_job(struct arena *arena)
{
	struct contents list;

	if (file_read(arena, "/proc/self/cgroup", LIST_SIZE_MAX, &list))
		return;

	struct strings lines = text_split(arena, list.bytes, '\n');
	FOR_EACH (line, &lines) {
		const char *directory = cgroup_outside_job(arena, *line);
		int fd = directory ? open(text_format(arena, "%s/cgroup.procs", directory),
					  O_WRONLY | O_CLOEXEC)
				   : -1;

		if (fd < 0)
			continue;
		/* 0 stands for the process that writes it. */
		file_write_all(fd, "0", 1);
		close(fd);
	}
}
