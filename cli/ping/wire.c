/* SPDX-License-Identifier: MIT */
#include "cli/ping/wire.h"

#include <errno.h>

#include "cli/ping/figures.h"
#include "lib/base/file.h"

#define ORDER "meet"
#define ANSWER "slurm-ib-sweep-1"

/* The keys are short, since every rank gets every order. */
static const struct field order_fields[] = {
	FIELD_AS("n", struct order, round),    FIELD_AS("a", struct order, ranks[0]),
	FIELD_AS("p", struct order, ports[0]), FIELD_AS("b", struct order, ranks[1]),
	FIELD_AS("q", struct order, ports[1]), { 0 },
};

static const char *const kinds[] = { "port", "hello", "ready", "met", NULL };

static const struct field answer_fields[] = {
	WORD_FIELD(struct answer_line, kind, kinds),
	FIELD(struct answer_line, node),
	FIELD(struct answer_line, rank),
	FIELD(struct answer_line, port),
	FIELD(struct answer_line, cable),
	FIELD(struct answer_line, problem),
	FIELD(struct answer_line, round),
	WORD_FIELD(struct answer_line, outcome, outcome_names),
	FIELD(struct answer_line, gbps),
	FIELD(struct answer_line, latency_us),
	FIELD_AS("downed", struct answer_line, rises[COUNTER_LINK_DOWNED]),
	FIELD_AS("integrity", struct answer_line, rises[COUNTER_INTEGRITY]),
	FIELD_AS("overrun", struct answer_line, rises[COUNTER_OVERRUN]),
	FIELD_AS("symbol", struct answer_line, rises[COUNTER_SYMBOL]),
	FIELD_AS("receive", struct answer_line, rises[COUNTER_RECEIVE]),
	FIELD_AS("recovery", struct answer_line, rises[COUNTER_RECOVERY]),
	FIELD(struct answer_line, is_down),
	{ 0 },
};

const char *wire_order(struct arena *arena, const struct order *order)
{
	struct text line = { 0 };

	record_add(arena, &line, ORDER, order_fields, order);
	return line.at;
}

const char *wire_answer(struct arena *arena, const struct answer_line *answer)
{
	struct text line = { 0 };

	record_add(arena, &line, ANSWER, answer_fields, answer);
	return line.at;
}

bool wire_read_order(struct arena *arena, const char *line, struct order *order)
{
	*order = (struct order){ 0 };
	return record_is(line, ORDER) && record_read(arena, line, order_fields, order) == 0;
}

bool wire_read_answer(struct arena *arena, const char *line, struct answer_line *answer)
{
	*answer = (struct answer_line){ 0 };
	line = strstr(line, ANSWER " "); /* after what srun --label adds */
	return line && record_read(arena, line, answer_fields, answer) == 0 && answer->node;
}

const char *wire_next_line(struct arena *arena, int fd, struct text *unread, double deadline)
{
	if (file_read_until(arena, fd, "\n", deadline, unread))
		return NULL;

	char *line = unread->at, *end = unread->length ? strchr(line, '\n') : NULL;
	if (!end) {
		errno = EPIPE;
		return NULL;
	}
	*end++ = '\0';
	*unread = (struct text){ end, unread->length - (size_t)(end - line),
				 unread->room - (size_t)(end - line) };
	return line;
}
