/* SPDX-License-Identifier: MIT */
/* What the fuzz targets share. A target aborts when a parser breaks one of its promises. */
#pragma once

#include "lib/base/file.h"
#include "lib/base/sysroot.h"
#include "lib/model/config.h"
#include "lib/model/node.h"
#include "lib/model/options.h"

#define EXPECT(promise) ((promise) ? (void)0 : broken(__FILE__, __LINE__, #promise))

_Noreturn void broken(const char *file, int line, const char *promise);
/* One line of valid UTF-8, as whatever reaches a log, a terminal or a drain reason must be. */
void expect_printable(struct arena *arena, const char *text);
void expect_printable_findings(struct arena *arena, const struct findings *findings);

/* The tree of node.toml. A target may change its files, and must put them back. */
struct sysroot tree_root(struct arena *arena);
void tree_write(struct arena *arena, const char *path, const struct contents *contents);
/* Reads all of the tree, as the probe does. Returns -1 if that sets the read_error. */
int tree_read(struct sysroot *root, struct node *read);
/* The node in that tree, as it was before any change. */
const struct node *tree_node(void);
/* An ib.conf that has every value of a port read and judged. */
const struct config *tree_config(void);
/* Every file of the tree that the readers open. */
const struct strings *tree_files(void);

/* clang-format off */
#define FOR_EACH_TARGET(X) \
	X(baseline) X(comment) X(reason) X(kmsg) X(config) X(hosts) X(oneslurm) X(site) X(options) \
	X(ucx) X(elf) X(sysfs) X(vpd) X(scontrol) X(state) X(status) X(mad) X(fabric) X(probe) \
	X(sacct) X(events) X(sweep)
/* clang-format on */
#define DECLARE(name) void fuzz_##name(struct arena *arena, const struct contents *input);
FOR_EACH_TARGET(DECLARE)

void plan_and_check(struct arena *arena, const struct node *node, const struct options *options,
		    char *const *environment);
