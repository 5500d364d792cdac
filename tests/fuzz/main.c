/* SPDX-License-Identifier: MIT */
/* One program for every target: FUZZ_TARGET names it. ./dev fuzz builds and runs it. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void (*target)(struct arena *, const struct contents *);

void broken(const char *file, int line, const char *promise)
{
	fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, promise);
	abort();
}

void expect_printable(struct arena *arena, const char *text)
{
	EXPECT(!strpbrk(text, "\t\r\n\033"));
	EXPECT(text_is(text, text_printable(arena, text)));
}

void expect_printable_findings(struct arena *arena, const struct findings *findings)
{
	FOR_EACH (finding, findings)
		expect_printable(arena, finding_line(arena, finding));
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
#define SELECT(name)                                                                               \
	if (text_is(getenv("FUZZ_TARGET"), #name))                                                 \
		target = fuzz_##name;
	FOR_EACH_TARGET(SELECT)
	EXPECT(target && tree_node());
	return 0;
}

static int run_target(struct arena *arena, void *context)
{
	const struct contents *raw = context;
	struct contents input = { arena_alloc(arena, raw->length + 1, 1), raw->length };

	memcpy(input.bytes, raw->bytes, raw->length);
	target(arena, &input);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct arena arena = { 0 };

	EXPECT(arena_run(&arena, run_target, &(struct contents){ (char *)bytes, length }, -1) == 0);
	arena_free(&arena);
	return 0;
}
