/* SPDX-License-Identifier: MIT */
/*
 * Memory that is freed all at once. An allocation never returns NULL: when memory runs out, it
 * unwinds to arena_run. So hold no descriptor across one; arena_try is for those places.
 */
#pragma once

#include <setjmp.h>
#include <stddef.h>

struct arena {
	union block *blocks;
	jmp_buf *unwind;
};

/* Returns what work returns, or on_no_memory. Every allocation must happen inside such a call. */
int arena_run(struct arena *arena, int (*work)(struct arena *, void *), void *context,
	      int on_no_memory);
void arena_free(struct arena *arena);

/* Zeroed memory for count items. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, but NULL when there is none. */
void *arena_try(struct arena *arena, size_t count, size_t size);
/* Unwinds, for memory that another library could not get. */
void arena_give_up(struct arena *arena) __attribute__((noreturn));
/* Room for one more item. An array that came from elsewhere has a capacity of 0, and is copied. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
	__attribute__((returns_nonnull));

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* The members of a growing array: struct names { ARRAY_OF(char *); }. Zeroed, it is empty. */
#define ARRAY_OF(type)                                                                             \
	__typeof__(type) *at;                                                                      \
	size_t count, capacity

#define PUSH(arena, array, item)                                                                   \
	do {                                                                                       \
		__typeof__(*(array)->at) pushed = (item);                                          \
		(array)->at = arena_grow(arena, (array)->at, (array)->count, &(array)->capacity,   \
					 sizeof(pushed));                                          \
		(array)->at[(array)->count++] = pushed;                                            \
	} while (0)

/* Declares item as a pointer to each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration takes a bare name */
#define FOR_EACH(item, array)                                                                      \
	for (__typeof__(*(array)->at) *item = (array)->at;                                         \
	     (array)->count && item < (array)->at + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For SORT: -1, 0 or 1, where a difference could overflow. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define SORT(array, compare)                                                                       \
	((array)->count > 1 ? qsort((array)->at, (array)->count, sizeof(*(array)->at), compare)    \
			    : (void)0)
