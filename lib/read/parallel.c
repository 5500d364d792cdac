/* SPDX-License-Identifier: MIT */
#include "lib/read/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "lib/base/clock.h"

enum {
	HELPERS_MAX = 15,
	STACK_BYTES = 512 << 10
};

/* A thread costs about this much, so ports that answer sooner are read in turn. */
static const double worth_a_thread = 0.0003;

struct work {
	const struct sysroot *root;
	struct node *node;
	void (*read)(struct sysroot *root, struct port *port, const void *context);
	const void *context;
	atomic_size_t next;
};

struct helper {
	struct work *work;
	pthread_t thread;
	char read_error[256];
};

static bool read_next(struct work *work, struct sysroot *root)
{
	size_t index = work->next++;

	if (index < work->node->ports.count)
		work->read(root, &work->node->ports.at[index], work->context);
	return index < work->node->ports.count;
}

static int read_rest(struct arena *arena, void *context)
{
	struct helper *helper = context;
	struct sysroot root = sysroot_at(arena, helper->work->root->directory);

	while (read_next(helper->work, &root))
		;
	if (root.read_error)
		snprintf(helper->read_error, sizeof(helper->read_error), "%s", root.read_error);
	return 0;
}

static void *help(void *context)
{
	struct helper *helper = context;
	struct arena arena = { 0 };

	if (arena_run(&arena, read_rest, helper, -1))
		STORE(helper->read_error, "out of memory");
	arena_free(&arena);
	return NULL;
}

static void share_the_rest(struct work *work, struct sysroot *root)
{
	struct helper *helpers = arena_alloc(root->arena, HELPERS_MAX + 1, sizeof(*helpers));
	size_t left = work->node->ports.count - work->next, started = 0;
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	for (size_t i = 0; i <= HELPERS_MAX; i++)
		helpers[i].work = work;
	/* This thread is the last helper, and does whatever no other could be started for. */
	while (started < HELPERS_MAX && started + 1 < left &&
	       pthread_create(&helpers[started].thread, &small, help, &helpers[started]) == 0)
		started++;
	pthread_attr_destroy(&small);
	help(&helpers[started]);
	for (size_t i = 0; i < started; i++)
		pthread_join(helpers[i].thread, NULL);
	for (size_t i = 0; i <= started; i++)
		if (*helpers[i].read_error && !root->read_error)
			root->read_error = helpers[i].read_error;
}

void read_side_by_side(struct sysroot *root, struct node *node,
		       void (*read)(struct sysroot *root, struct port *port, const void *context),
		       const void *context)
{
	struct work work = { root, node, read, context, 0 };
	double before = clock_now();

	/* A snapshot hears of every file, one at a time. */
	while (read_next(&work, root)) {
		if (clock_now() - before > worth_a_thread && !root->on_read) {
			share_the_rest(&work, root);
			return;
		}
		before = clock_now();
	}
}
