/* SPDX-License-Identifier: MIT */
#include "lib/read/uverbs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool uverbs_has_no_stubs(const struct sysroot *root)
{
	return !sysroot_is_live(root) && access(sysroot_path(root, "dev/infiniband"), F_OK) &&
	       errno == ENOENT;
}

int uverbs_try_open(const struct sysroot *root, const struct port *port)
{
	int fd = open(sysroot_path(root, "dev/infiniband/%s", port->uverbs),
		      (sysroot_is_live(root) ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOCTTY);
	int cause = errno;

	if (fd >= 0)
		return close(fd);
	if (uverbs_has_no_stubs(root))
		return 0;
	errno = cause;
	return -1;
}
