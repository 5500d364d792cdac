/* SPDX-License-Identifier: MIT */
/* The small node that the targets read, in the directory FUZZ_TREE. */
#include "tests/fuzz/fuzz.h"

#include "probe/node/read.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct arena lasting;
static struct config config;
static struct node node;
static struct strings files;

struct sysroot tree_root(struct arena *arena)
{
	EXPECT(getenv("FUZZ_TREE"));
	return sysroot_at(arena, getenv("FUZZ_TREE"));
}

void tree_write(struct arena *arena, const char *path, const struct contents *contents)
{
	struct sysroot root = tree_root(arena);
	int fd = open(sysroot_path(&root, "%s", path), O_WRONLY | O_CREAT | O_TRUNC, 0644);

	EXPECT(fd >= 0 && file_write_all(fd, contents->bytes, contents->length) == 0);
	close(fd);
}

static void note_file(void *context, const char *path)
{
	struct stat status;

	if (stat(sysroot_path(context, "%s", path), &status) == 0 && S_ISREG(status.st_mode) &&
	    !strings_have(&files, path))
		PUSH(&lasting, &files, text_format(&lasting, "%s", path));
}

int tree_read(struct sysroot *root, struct node *read)
{
	struct probe_request request = { .config = &config, .profile = PROFILE_FULL };

	read_node(root, &request, read);
	read_verbs(root, &request, read);
	return root->read_error ? -1 : 0;
}

static int read_tree(struct arena *arena, void *context)
{
	struct sysroot root = tree_root(arena);
	const char *error,
		*settings =
			text_format(arena,
				    "MinRate=100 MinPCIeWidth=8 MinPCIeSpeed=8 PKey=0x7fff\n"
				    "Firmware=20.* IPoIBSubnet=10.20.0.0/24 StateDir=%s/no-state\n",
				    root.directory);

	(void)context;
	root.on_read = note_file;
	root.on_read_context = &root;
	EXPECT(config_parse(arena, &(struct config_source){ .node_name = "gpu01" }, settings,
			    &config, &error) == 0);
	EXPECT(tree_read(&root, &node) == 0);
	PUSH(arena, &files, "addresses");
	return 0;
}

const struct node *tree_node(void)
{
	if (!node.ports.count)
		EXPECT(arena_run(&lasting, read_tree, NULL, -1) == 0 && node.ports.count);
	return &node;
}

const struct config *tree_config(void)
{
	return &config;
}

const struct strings *tree_files(void)
{
	return &files;
}
