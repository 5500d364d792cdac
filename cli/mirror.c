/* SPDX-License-Identifier: MIT */
#include "cli/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	LINKS_MAX = 40
};

static void note_failure(struct mirror *mirror, const char *path)
{
	if (!mirror->problem)
		mirror->problem = text_format(mirror->from.arena, "cannot write %s: %s", path,
					      strerror(errno));
}

static const char *parent_of(struct arena *arena, const char *path)
{
	const char *name = text_basename(path);

	return text_slice(arena, path, name > path ? (size_t)(name - path - 1) : 0);
}

void mirror_write(struct mirror *mirror, const char *path, const char *text)
{
	struct arena *arena = mirror->from.arena;
	const char *copy = text_format(arena, "%s/%s", mirror->directory, path);

	if (file_make_directories(text ? parent_of(arena, copy) : copy) ||
	    (text && file_replace_at(AT_FDCWD, copy, text)))
		note_failure(mirror, copy);
}

void mirror_write_bytes(struct mirror *mirror, const char *path, struct contents contents)
{
	const char *copy = text_format(mirror->from.arena, "%s/%s", mirror->directory, path);
	int fd = open(copy, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	bool failed = fd < 0 || file_write_all(fd, contents.bytes, contents.length);

	if (fd >= 0)
		file_close(fd);
	if (failed)
		note_failure(mirror, copy);
}

/*
 * "done" is the part that is copied, and has no link in it. A link that leaves the tree ends the
 * walk.
 */
void mirror_copy(void *context, const char *path)
{
	struct mirror *mirror = context;
	struct arena *arena = mirror->from.arena;
	const char *done = "", *rest = path;

	for (int links = 0; *rest && links < LINKS_MAX;) {
		const char *name = text_slice(arena, rest, strcspn(rest, "/"));
		struct stat status;

		rest += strlen(name) + strspn(rest + strlen(name), "/");
		if (text_is(name, "..") && !*done)
			return;
		if (text_is(name, "..") || text_is(name, ".")) {
			done = name[1] ? parent_of(arena, done) : done;
			continue;
		}

		const char *next = *done ? text_format(arena, "%s/%s", done, name) : name;
		const char *copy = text_format(arena, "%s/%s", mirror->directory, next);
		if (lstat(sysroot_path(&mirror->from, "%s", next), &status))
			return;
		if (S_ISDIR(status.st_mode)) {
			if (mkdir(copy, 0755) && errno != EEXIST)
				note_failure(mirror, copy);
			done = next;
		} else if (S_ISLNK(status.st_mode)) {
			const char *target = sysroot_link(&mirror->from, "%s", next);

			if (!target || *target == '/')
				return;
			if (symlink(target, copy) && errno != EEXIST)
				note_failure(mirror, copy);
			rest = text_format(arena, "%s/%s", target, rest);
			links++;
		} else {
			const char *text =
				access(copy, F_OK) ? sysroot_text(&mirror->from, "%s", next) : NULL;

			if (text)
				mirror_write(mirror, next, text_format(arena, "%s\n", text));
			return;
		}
	}
}
