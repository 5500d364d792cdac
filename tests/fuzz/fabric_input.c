/* SPDX-License-Identifier: MIT */
/* Targets for the fabric's replies, and for what is saved of them. */
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <sys/param.h>

#include "lib/health/comment.h"
#include "lib/health/judge.h"
#include "lib/model/pool.h"
#include "lib/state/saved_fabric.h"
#include "probe/fabric/survey.h"

enum {
	AT_METHOD = 3,
	AT_DATA = 64,
	DATA_BYTES = 64,
	/* Ten, and three tries of two questions for each port of the largest switch. */
	DATAGRAMS_MOST = 10 + 6 * 255
};

struct script {
	const uint8_t *at, *end;
	int sent;
};

static void take(struct script *script, uint8_t *into, size_t size)
{
	size = MIN(size, (size_t)(script->end - script->at));
	memcpy(into, script->at, size);
	script->at += size;
}

/*
 * A reply is a byte and what follows: 0 for data under a proper header, 1 for a loss, 2 for a
 * datagram that the port may not send, else raw.
 */
static size_t play(void *context, const struct mad *request, struct mad *reply)
{
	struct script *script = context;
	uint8_t kind = 1;

	EXPECT(request->bytes[AT_METHOD] == 1 && ++script->sent <= DATAGRAMS_MOST);
	take(script, &kind, 1);
	*reply = *request;
	reply->bytes[AT_METHOD] = 0x81;
	if (kind == 1 || kind == 2)
		return kind == 1 ? 0 : WIRE_FORBIDDEN;
	take(script, reply->bytes + (kind ? 0 : AT_DATA), kind ? kind : DATA_BYTES);
	return kind ? kind + 1U : MAD_BYTES;
}

static struct node copy_of_tree(struct arena *arena)
{
	struct node node = *tree_node();

	node.ports.count = node.ports.capacity = 0;
	FOR_EACH (port, &tree_node()->ports)
		PUSH(arena, &node.ports, *port);
	return node;
}

/* Whatever a switch calls itself, our reason and our comment must read back as they were meant. */
static void judge_cables(struct arena *arena, struct node *node)
{
	struct reading reading = { node, .was_read = true };

	pool_settle(node);

	struct verdict verdict =
		judge_reading(arena, tree_config(), &reading, &(struct history){ 0 });
	expect_printable_findings(arena, &verdict.findings);

	struct comment comment = comment_of(arena, tree_config(), &verdict, false);
	EXPECT(comment_read(arena, comment_format(arena, &comment)).kind == COMMENT_OURS);
	FOR_EACH (finding, &verdict.findings) {
		struct reason reason =
			reason_read(arena, reason_format(arena, &verdict, finding, NO_REPEAT));

		EXPECT(reason.id == finding->id && reason.has_tag && !reason.has_note &&
		       !reason.repeat && !reason.lost.count && !*reason.old.place);
	}
}

void fuzz_mad(struct arena *arena, const struct contents *input)
{
	const uint8_t *bytes = (const uint8_t *)input->bytes;
	struct script script = { bytes, bytes + input->length, 0 };
	struct wire wire = { play, &script, INFINITY };
	struct node node = copy_of_tree(arena);
	struct port *port = node.ports.at;

	port->cable.manager.lid = 1;
	for (int64_t now = 600; now <= 1800; now += 600) {
		script.sent = 0;
		survey_port(&wire, port, now, now + 600);
		EXPECT(!port->cable.cut_off || port->cable.silent_since);
		EXPECT(!port->cable.cut_off || port->cable.obstacle != OBSTACLE_NO_QP0);
		judge_cables(arena, &node);
	}

	const char *saved = fabric_snapshot(arena, &node);
	struct strings lines = text_split(arena, saved ? saved : "", '\n');
	struct saved_fabric again = fabric_parse(arena, &lines);
	EXPECT(!saved || text_is(again.cables.at[0].cable.switch_name, port->cable.switch_name));
}

void fuzz_fabric(struct arena *arena, const struct contents *input)
{
	struct strings lines = text_split(arena, input->bytes, '\n');
	struct saved_fabric fabric = fabric_parse(arena, &lines);
	struct node node = copy_of_tree(arena);

	for (size_t i = 0; i < MIN(fabric.cables.count, node.ports.count); i++)
		node.ports.at[i].cable = fabric.cables.at[i].cable;
	judge_cables(arena, &node);
}
