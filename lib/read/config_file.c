/* SPDX-License-Identifier: MIT */
#include "lib/read/config_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/model/config_keys.h"
#include "lib/model/oneslurm.h"

static struct config_source with_defaults(struct arena *arena, struct config_source source)
{
	char host[HOST_NAME_MAX + 1] = "";

	if (!source.path)
		source.path = CONFIG_PATH;
	if (!source.node_name)
		source.node_name = getenv("SLURMD_NODENAME");
	if (!source.node_name || !*source.node_name) {
		gethostname(host, sizeof(host) - 1);
		source.node_name = text_slice(arena, host, strcspn(host, "."));
	}
	return source;
}

static bool owns_directory_of(struct arena *arena, const char *path, uid_t user)
{
	struct stat directory;

	return stat(text_beside(arena, path, "."), &directory) == 0 && directory.st_uid == user;
}

bool config_owner_is_trusted(struct arena *arena, const char *path, uid_t owner)
{
	char target[PATH_MAX];

	/* A link counts as being in either directory. A shell's pipe is in none. */
	return owner == 0 || owns_directory_of(arena, path, owner) ||
	       (realpath(path, target) ? owns_directory_of(arena, target, owner) : errno == ENOENT);
}

static const char *describe_failure(struct arena *arena, const char *path)
{
	struct stat link;

	if (errno == ENOENT)
		return lstat(path, &link)
			       ? NULL
			       : ": it is a link to nothing; fix it, or remove it for the defaults";
	if (errno == EFBIG)
		return ": it is larger than 1 MiB; join lines with host lists, as in "
		       "NodeName=gpu[01-16]";
	return text_format(arena, ": %s; it must be a file that this user can read",
			   strerror(errno));
}

/* Returns NULL, or why the file cannot be used. */
static const char *read_file(struct arena *arena, const char *path, struct contents *file)
{
	int fd = file_open_at(AT_FDCWD, path);
	struct stat status;

	if (fd < 0)
		return describe_failure(arena, path);

	bool failed = fstat(fd, &status) || file_read_rest(arena, fd, CONFIG_SIZE_MAX, file);
	file_close(fd);
	if (failed)
		return describe_failure(arena, path);
	/* It names a program that root runs. */
	if (S_ISREG(status.st_mode) && (status.st_mode & S_IWOTH))
		return ": anyone may write it, so it is not trusted; run chmod o-w on it";
	if (geteuid() == 0 && !config_owner_is_trusted(arena, path, status.st_uid))
		return text_format(
			arena,
			": user %u owns it but not its directory, so root does not trust "
			"it; run chown root on it",
			status.st_uid);
	if (strlen(file->bytes) == file->length)
		return NULL;

	int line = 1;
	for (const char *at = file->bytes; *at; at++)
		line += *at == '\n';
	return text_format(arena, ":%d: it holds a NUL byte, as UTF-16 does; save it as UTF-8",
			   line);
}

void config_add_oneslurm(struct sysroot *root, struct config *config)
{
	struct contents file;

	if (sysroot_private(root, &file, ONESLURM_FILE)) {
		config->oneslurm_denied = errno == EACCES || errno == EPERM;
		return;
	}

	struct oneslurm oneslurm = oneslurm_parse(root->arena, file.bytes);
	explicit_bzero(file.bytes, file.length);
	config->oneslurm_infiniband = oneslurm.infiniband;
	if (!oneslurm.infiniband)
		return;
	ipv4_parse_subnet(oneslurm.subnet, &config->oneslurm_subnet);
	if (!config->ipoib_subnet.prefix)
		config->ipoib_subnet = config->oneslurm_subnet;
	if (!config->ipoib_subnet.prefix)
		finding_add(root->arena, &config->warnings, SEVERITY_WARNING, FINDING_CONFIG_LINE,
			    "/" ONESLURM_FILE,
			    ONESLURM_SUBNET
			    " is not a /8, /16 or /24 subnet, so the IPoIB address is not checked; "
			    "correct it, or set IPoIBSubnet in ib.conf");
}

int config_load(struct sysroot *root, const struct config_source *source, struct config *config,
		const char **error)
{
	struct arena *arena = root->arena;
	struct config_source from = with_defaults(arena, *source);
	struct contents file = { 0 };
	const char *problem = read_file(arena, from.path, &file);

	if (problem) {
		*config = config_defaults();
		config->node_name = from.node_name;
		*error = text_printable(arena, text_format(arena, "%s%s", from.path, problem));
		return -1;
	}
	if (config_parse(arena, &from, file.bytes ? file.bytes : "", config, error))
		return -1;
	config_add_oneslurm(root, config);
	return 0;
}
