/* SPDX-License-Identifier: MIT */
#include "cli/ping/locate.h"

#include <limits.h>
#include <unistd.h>

/* The way from bindir to pkglibexecdir, which holds in a tree that was moved or staged too. */
static const char *way_to_libexec(struct arena *arena)
{
	const char *from = BIN_DIR "/", *to = PKGLIBEXEC_DIR "/";
	struct text way = { 0 };
	size_t shared = 0;

	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		shared = from[i] == '/' ? i + 1 : shared;
	for (size_t i = shared; from[i]; i++)
		if (from[i] == '/')
			text_add(arena, &way, "../");
	text_add(arena, &way, "%s", to + shared);
	return text_string(&way);
}

const char *locate_helper(struct arena *arena)
{
	char self[PATH_MAX] = "";
	const char *program = readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ? self : "";
	const char *places[] = {
		text_beside(arena, program, "ucx/slurm-ib-ucx"), /* the build tree */
		text_beside(arena, program,
			    text_format(arena, "%sslurm-ib-ucx", way_to_libexec(arena))),
		PKGLIBEXEC_DIR "/slurm-ib-ucx",
	};

	for (size_t i = 0; i < LENGTH(places); i++)
		if (*places[i] == '/' && access(places[i], X_OK) == 0)
			return places[i];
	return NULL;
}
