/* SPDX-License-Identifier: MIT */
#include "lib/state/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/health/old_formats.h"

enum {
	FILE_MAX = 4 << 20
};

struct store state_store(struct arena *arena, const struct config *config)
{
	return (struct store){ .arena = arena, .directory = config->state_dir };
}

static int fail(struct store *store, const char *act, const char *name)
{
	int cause = errno;

	store->problem = text_format(store->arena, "cannot %s %s/%s: %s", act, store->directory,
				     name, strerror(cause));
	errno = cause;
	return -1;
}

const char *store_damage(const struct store *store, const char *name)
{
	return text_format(store->arena, "%s/%s is damaged, so it is ignored and will be replaced",
			   store->directory, name);
}

static bool has_trusted_owner(const struct stat *status)
{
	return status->st_uid == 0 || status->st_uid == geteuid();
}

static int open_directory(struct store *store, bool to_write)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	int fd = open(store->directory, flags);
	struct stat status;

	if (fd < 0 && errno == ENOENT && to_write && file_make_directories(store->directory) == 0)
		fd = open(store->directory, flags);
	if (fd < 0)
		return fail(store, "open", "");
	if (fstat(fd, &status) == 0 && has_trusted_owner(&status) &&
	    !(status.st_mode & (S_IWGRP | S_IWOTH)))
		return fd;

	close(fd);
	store->problem = text_format(
		store->arena,
		"others may write %s, so it is not trusted: give it to root with mode 755",
		store->directory);
	errno = EPERM;
	return -1;
}

static const char *first_line(struct arena *arena, const char *name, int version)
{
	return text_format(arena, "slurm-ib %s %d", name, version);
}

int store_parse(struct arena *arena, const char *name, const char *text, struct strings *lines)
{
	struct strings all = text_split(arena, text, '\n');

	if (all.count < 3 || !text_is(all.at[all.count - 2], "end") || *all.at[all.count - 1])
		return -1;
	*lines = (struct strings){ .at = all.at + 1, .count = all.count - 3 };
	if (text_is(all.at[0], first_line(arena, name, STORE_VERSION)))
		return 0;
	if (text_is(all.at[0], first_line(arena, name, 1)) &&
	    old_convert_version1(arena, name, lines) == 0)
		return 0;
	*lines = (struct strings){ 0 };
	return -1;
}

int store_read(struct store *store, const char *name, struct strings *lines)
{
	const char *earlier_problem = store->problem;
	int directory = open_directory(store, false);
	struct contents file;
	struct stat status;

	*lines = (struct strings){ 0 };
	if (directory < 0 && errno == ENOENT) {
		store->problem = earlier_problem;
		return 0;
	}
	if (directory < 0)
		return -1;

	/* A user may have left it there before the directory was root's. */
	bool is_foreign = fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
			  !has_trusted_owner(&status);
	int result = is_foreign ? 0 : file_read_at(store->arena, directory, name, FILE_MAX, &file);
	file_close(directory);
	if (result)
		return errno == ENOENT ? 0 : fail(store, "read", name);
	if (!is_foreign && store_parse(store->arena, name, file.bytes, lines) == 0)
		return 0;
	store->problem =
		text_format(store->arena, "%s/%s is %s, so it is ignored and will be replaced",
			    store->directory, name,
			    is_foreign ? "another user's" : "damaged, or from a later release");
	errno = EBADMSG;
	return -1;
}

int store_write(struct store *store, const char *name, const char *body)
{
	const char *text = text_format(store->arena, "%s\n%send\n",
				       first_line(store->arena, name, STORE_VERSION), body);
	int directory = open_directory(store, true);

	if (directory < 0)
		return -1;
	int result = (store->is_durable ? file_replace_durably_at : file_replace_at)(directory,
										     name, text);
	file_close(directory);
	return result ? fail(store, "write", name) : 0;
}

int store_remove(struct store *store, const char *name)
{
	int directory = open_directory(store, true);

	if (directory < 0)
		return -1;
	int result = unlinkat(directory, name, 0);
	file_close(directory);
	return result && errno != ENOENT ? fail(store, "remove", name) : 0;
}

int store_open_lock(struct store *store, const char *name, bool create)
{
	int directory = open_directory(store, create);

	if (directory < 0)
		return -1;
	/*
	 * Only root may open it. Any user who could would be able to hold it, and make every job
	 * wait.
	 */
	int fd = openat(directory, name, O_RDWR | (create ? O_CREAT : 0) | O_NOFOLLOW | O_CLOEXEC,
			0600);
	file_close(directory);
	return fd < 0 ? fail(store, "open", name) : fd;
}

int store_lock(struct store *store, const char *name, double deadline)
{
	int fd = store_open_lock(store, name, true);
	double nap = 0.001;

	if (fd < 0)
		return -1;
	while (flock(fd, LOCK_EX | LOCK_NB)) {
		if (errno == EWOULDBLOCK && clock_now() + nap >= deadline)
			errno = ETIMEDOUT;
		if (errno != EWOULDBLOCK && errno != EINTR) {
			file_close(fd);
			fail(store, "lock", name);
			if (errno == ETIMEDOUT)
				store->problem =
					text_format(store->arena, "another process holds %s/%s",
						    store->directory, name);
			return -1;
		}
		clock_sleep(nap);
		nap *= nap < 0.02 ? 2 : 1;
	}
	return fd;
}
