/* SPDX-License-Identifier: MIT */
#include "lib/base/sysroot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/number.h"

/* A sysfs attribute is at most a page, and comes in one read. */
enum {
	ATTRIBUTE_MAX = 4096,
	PRIVATE_MAX = 1 << 20
};

/* Declares path, filled in from the caller's format and arguments. Too long a path is empty. */
#define FORMAT_PATH(path, root, format)                                                            \
	char path[PATH_MAX];                                                                       \
	va_list arguments;                                                                         \
	va_start(arguments, format);                                                               \
	format_path(path, root, format, arguments);                                                \
	va_end(arguments)

__attribute__((format(printf, 3, 0))) static void
format_path(char *path, const struct sysroot *root, const char *format, va_list arguments)
{
	size_t used = strlen(root->directory) + 1;

	path[0] = '\0';
	if (used < PATH_MAX &&
	    vsnprintf(path + used, PATH_MAX - used, format, arguments) < (int)(PATH_MAX - used)) {
		memcpy(path, root->directory, used - 1);
		path[used - 1] = '/';
	}
}

struct sysroot sysroot_at(struct arena *arena, const char *directory)
{
	return (struct sysroot){ .arena = arena,
				 .directory =
					 !directory || text_is(directory, "/") ? "" : directory };
}

bool sysroot_is_live(const struct sysroot *root)
{
	return !*root->directory;
}

const char *sysroot_path(const struct sysroot *root, const char *format, ...)
{
	FORMAT_PATH(path, root, format);
	return text_copy(root->arena, path);
}

void sysroot_note_error(struct sysroot *root, const char *what)
{
	int cause = errno;

	if (!root->read_error)
		root->read_error =
			text_format(root->arena, "cannot read %s: %s", what, strerror(cause));
	errno = cause;
}

static void note_failure(struct sysroot *root, const char *path, bool only_absence_is_harmless)
{
	bool absent = errno == ENOENT || errno == ENOTDIR || errno == ENODEV || errno == EINVAL;

	if (only_absence_is_harmless ? !absent : file_error_is_shortage(errno))
		sysroot_note_error(root, path);
}

static void note_success(const struct sysroot *root, const char *path)
{
	if (root->on_read)
		root->on_read(root->on_read_context, path + strlen(root->directory) + 1);
}

static const char *read_attribute(struct sysroot *root, const char *path, bool identity)
{
	char buffer[ATTRIBUTE_MAX + 1];
	ssize_t length = -1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd >= 0) {
		length = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)));
		file_close(fd);
	}
	if (length > ATTRIBUTE_MAX)
		errno = EFBIG;
	if (length < 0 || length > ATTRIBUTE_MAX) {
		note_failure(root, path, identity);
		return NULL;
	}
	note_success(root, path);
	while (length > 0 && (buffer[length - 1] == '\n' || buffer[length - 1] == ' '))
		length--;
	return text_slice(root->arena, buffer, (size_t)length);
}

const char *sysroot_text(struct sysroot *root, const char *format, ...)
{
	FORMAT_PATH(path, root, format);
	return read_attribute(root, path, false);
}

const char *sysroot_identity(struct sysroot *root, const char *format, ...)
{
	FORMAT_PATH(path, root, format);
	return read_attribute(root, path, true);
}

int sysroot_number(struct sysroot *root, uint64_t *value, const char *format, ...)
{
	FORMAT_PATH(path, root, format);
	const char *text = read_attribute(root, path, false);

	if (!text)
		return -1;
	errno = EINVAL;
	return number_parse(text, value);
}

const char *sysroot_link(struct sysroot *root, const char *format, ...)
{
	FORMAT_PATH(path, root, format);
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	if (length < 0) {
		note_failure(root, path, true);
		return NULL;
	}
	note_success(root, path);
	return text_slice(root->arena, target, (size_t)length);
}

bool sysroot_exists(struct sysroot *root, const char *format, ...)
{
	FORMAT_PATH(path, root, format);

	if (access(path, F_OK)) {
		note_failure(root, path, true);
		return false;
	}
	note_success(root, path);
	return true;
}

struct listing {
	DIR *directory;
	struct strings names;
};

static int collect_names(struct arena *arena, void *context)
{
	struct listing *listing = context;

	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(listing->directory);
		if (!entry)
			return errno;
		if (entry->d_name[0] != '.')
			PUSH(arena, &listing->names,
			     text_slice(arena, entry->d_name, strlen(entry->d_name)));
	}
}

static int compare_names(const void *a, const void *b)
{
	return text_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

struct strings sysroot_list(struct sysroot *root, const char *format, ...)
{
	FORMAT_PATH(path, root, format);
	struct listing listing = { .directory = opendir(path) };

	if (listing.directory) {
		int error = arena_run(root->arena, collect_names, &listing, ENOMEM);

		closedir(listing.directory);
		if (!error) {
			note_success(root, path);
			SORT(&listing.names, compare_names);
			return listing.names;
		}
		errno = error;
	}
	note_failure(root, path, true);
	return (struct strings){ 0 };
}

int sysroot_private(struct sysroot *root, struct contents *contents, const char *format, ...)
{
	FORMAT_PATH(path, root, format);

	if (file_read(root->arena, path, PRIVATE_MAX, contents) == 0)
		return 0;
	note_failure(root, path, false);
	return -1;
}
