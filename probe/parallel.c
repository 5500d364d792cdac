/* SPDX-License-Identifier: MIT */
#include "probe/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
	THREADS_MAX = 16,
	STACK_BYTES = 512 << 10
};

struct work {
	const char *sysroot;
	const struct port_list *ports;
	void (*read)(struct sysroot *root, struct port *port, const void *context);
	const void *context;
	atomic_size_t next, threads;
	atomic_flag has_failed;
	char read_error[256]; /* the first of any thread */
};

static void note_failure(struct work *work, const char *error)
{
	if (!atomic_flag_test_and_set(&work->has_failed))
		snprintf(work->read_error, sizeof(work->read_error), "%s", error);
}

static int read_rest(struct arena *arena, void *context)
{
	struct work *work = context;
	struct sysroot root = sysroot_at(arena, work->sysroot);

	for (size_t index; (index = work->next++) < work->ports->count;)
		work->read(&root, work->ports->at[index], work->context);
	if (root.read_error)
		note_failure(work, root.read_error);
	return 0;
}

/*
 * Each thread starts the next, if more than one port is still waiting. So slow ports soon have a
 * thread each, and quick ones are done before a second thread has begun.
 */
static void *take_part(void *context)
{
	struct work *work = context;
	struct arena arena = { 0 };
	pthread_attr_t small;
	pthread_t next;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);

	bool has_next = work->next + 1 < work->ports->count && ++work->threads < THREADS_MAX &&
			pthread_create(&next, &small, take_part, work) == 0;
	pthread_attr_destroy(&small);
	if (arena_run(&arena, read_rest, work, -1))
		note_failure(work, "out of memory");
	arena_free(&arena);
	if (has_next)
		pthread_join(next, NULL);
	return NULL;
}

void read_side_by_side(struct sysroot *root, const struct port_list *ports,
		       void (*read)(struct sysroot *root, struct port *port, const void *context),
		       const void *context)
{
	struct work work = { root->directory, ports, read, context,
			     .has_failed = ATOMIC_FLAG_INIT };

	/* on_read must be called for one file at a time. */
	if (root->on_read) {
		FOR_EACH (port, ports)
			read(root, *port, context);
		return;
	}
	take_part(&work);
	if (*work.read_error && !root->read_error)
		root->read_error = text_copy(root->arena, work.read_error);
}
