/* SPDX-License-Identifier: MIT */
/* The target for what the ranks of a sweep answer. */
#include "tests/fuzz/fuzz.h"

#include "cli/sweep/sweep.h"

/* Each line is offered in each round. The sweep takes those of that round. */
static void offer_answers(struct sweep *sweep, const struct strings *lines)
{
	struct answer_line answer;

	FOR_EACH (line, lines)
		if (wire_read_answer(sweep->arena, *line, &answer))
			FOR_EACH (host, &sweep->hosts)
				if (text_is(host->name, answer.node))
					sweep_note(sweep, host, &answer);
}

void fuzz_sweep(struct arena *arena, const struct contents *input)
{
	static const char *const names[] = { "n1", "n2", "n3", "n4" };
	struct strings lines = text_split(arena, input->bytes, '\n');
	struct sweep sweep = { .arena = arena };
	struct order order;

	FOR_EACH (line, &lines)
		wire_read_order(arena, *line, &order);
	for (size_t i = 0; i < LENGTH(names); i++)
		PUSH(arena, &sweep.hosts, ((struct host){ .name = names[i] }));
	offer_answers(&sweep, &lines);
	sweep_lay_rails(&sweep);
	while (sweep_next_round(&sweep).count) {
		EXPECT((size_t)sweep.rounds <= ROUNDS_A_RAIL * sweep.rails.count);
		offer_answers(&sweep, &lines);
	}
	sweep_judge(&sweep);
	FOR_EACH (host, &sweep.hosts)
		if (host->drain_reason) {
			EXPECT(host->severity != SEVERITY_INFO);
			expect_printable(arena, host->drain_reason);
		}
}
