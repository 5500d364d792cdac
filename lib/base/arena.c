/* SPDX-License-Identifier: MIT */
#include "lib/base/arena.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is a block of its own, so that the sanitizers see its bounds. */
union block {
	union block *next;
	max_align_t alignment;
};

enum {
	FIRST_CAPACITY = 4
};

int arena_run(struct arena *arena, int (*work)(struct arena *, void *), void *context,
	      int on_no_memory)
{
	jmp_buf unwind;
	jmp_buf *outer = arena->unwind;

	if (setjmp(unwind)) {
		arena->unwind = outer;
		errno = ENOMEM;
		return on_no_memory;
	}
	arena->unwind = &unwind;
	int result = work(arena, context);
	arena->unwind = outer;
	return result;
}

void arena_free(struct arena *arena)
{
	while (arena->blocks) {
		union block *next = arena->blocks->next;

		free(arena->blocks);
		arena->blocks = next;
	}
}

void *arena_try(struct arena *arena, size_t count, size_t size)
{
	union block *block = NULL;

	if (!size || count <= (SIZE_MAX - sizeof(*block)) / size)
		block = calloc(1, sizeof(*block) + count * size);
	if (!block) {
		errno = ENOMEM;
		return NULL;
	}
	block->next = arena->blocks;
	arena->blocks = block;
	return block + 1;
}

void arena_give_up(struct arena *arena)
{
	longjmp(*arena->unwind, 1);
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	void *memory = arena_try(arena, count, size);

	if (!memory)
		arena_give_up(arena);
	return memory;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
	if (count < *capacity)
		return items;

	size_t doubled = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * count;
	void *larger = arena_alloc(arena, doubled, size);

	*capacity = doubled;
	return count ? memcpy(larger, items, count * size) : larger;
}
