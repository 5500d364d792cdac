/* SPDX-License-Identifier: MIT */
#include "lib/read/locate.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The plugin's own file, or else the running program. */
static const char *own_file(void)
{
	static const char within_it;
	struct link_map *object;
	Dl_info unused;

	return dladdr1(&within_it, &unused, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name
		       ? object->l_name
		       : "/proc/self/exe";
}

/* If the file's directory ends in "from", replaces that end with "to". Otherwise returns NULL. */
static const char *follow(struct arena *arena, const char *file, const char *from, const char *to)
{
	size_t directory = (size_t)(text_basename(file) - file), shared = 0;

	/* The start that both share is the tree's prefix, which may have been moved. */
	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		shared = from[i] == '/' ? i : shared;

	size_t end = strlen(from + shared);
	if (directory < end || strncmp(file + directory - end, from + shared, end) != 0)
		return NULL;
	return text_format(arena, "%.*s%s", (int)(directory - end), file, to + shared);
}

const char *locate_program(struct arena *arena, const char *program)
{
	const char *installed = text_format(arena, PKGLIBEXEC_DIR "/%s", text_basename(program));
	const char *built = text_format(arena, "/%s", program);
	const struct {
		const char *from, *to;
	} ways[] = {
		{ BIN_DIR "/", installed },
		{ SBIN_DIR "/", installed },
		{ SLURM_PLUGIN_DIR "/", installed },
		{ "/cli/", built },
		{ "/prolog/", built },
		{ "/spank/", built },
	};
	struct stat own, other;
	char file[PATH_MAX];

	if (!realpath(own_file(), file) || stat(file, &own))
		return installed;
	for (size_t i = 0; i < LENGTH(ways); i++) {
		const char *path = follow(arena, file, ways[i].from, ways[i].to);

		/* In a tree under /tmp, another user could have put a program there. */
		if (path && lstat(path, &other) == 0 &&
		    (other.st_uid == own.st_uid || !other.st_uid))
			return path;
	}
	return installed;
}
