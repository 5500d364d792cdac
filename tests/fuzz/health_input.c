/* SPDX-License-Identifier: MIT */
/* Targets for the baseline, the kernel log, and what we leave in Slurm and read back. */
#include "tests/fuzz/fuzz.h"

#include "lib/health/baseline_tag.h"
#include "lib/health/judge.h"
#include "lib/slurm/nodes.h"
#include "lib/state/records.h"
#include "lib/state/store.h"
#include "probe/events/kernel_log.h"

/* Judges the tree's node by this history. Its reason and its comment must read back. */
static void judge_by(struct arena *arena, struct history earlier, const struct node *node)
{
	struct reading reading = { node, .was_read = true };
	struct verdict verdict = judge_reading(arena, tree_config(), &reading, &earlier);

	expect_printable_findings(arena, &verdict.findings);

	struct comment comment = comment_of(arena, tree_config(), &verdict, false);
	const char *line = comment_format(arena, &comment);
	struct comment again = comment_read(arena, line);

	expect_printable(arena, line);
	EXPECT(again.kind == COMMENT_OURS && again.status == comment.status &&
	       again.findings.count == comment.findings.count &&
	       again.ports.count == comment.ports.count);

	const struct finding *fault = findings_fault(&verdict.findings);
	if (!fault)
		return;

	const char *text = reason_format(arena, &verdict, fault, NO_REPEAT);
	struct reason reason = reason_read(arena, text);
	expect_printable(arena, text);
	EXPECT(reason.id == fault->id && reason.has_tag && !reason.has_note);
}

void fuzz_baseline(struct arena *arena, const struct contents *input)
{
	struct history saved, again, history = { 0 };
	struct strings lines;

	if (store_parse(arena, "gpu01.baseline", input->bytes, &lines) ||
	    history_parse(arena, &lines, 0, &saved))
		return;

	const char *written = history_format(arena, &saved, EXTENT_LASTING, 0);
	lines = text_split(arena, written, '\n');
	EXPECT(history_parse(arena, &lines, 0, &again) == 0);
	EXPECT(text_is(written, history_format(arena, &again, EXTENT_LASTING, 0)));
	history_adopt(arena, &history, &saved);
	judge_by(arena, history, tree_node());
}

static void inherit(struct arena *arena, const struct tag *tag)
{
	struct history history = { 0 };

	baseline_inherit(arena, &history.baseline, tag, "boot");
	judge_by(arena, history, tree_node());
}

/* Whatever does not start as ours is never taken for it, and so never replaced. */
void fuzz_comment(struct arena *arena, const struct contents *input)
{
	struct comment comment = comment_read(arena, input->bytes);

	if (*input->bytes && !text_after(input->bytes, "slurm-ib: "))
		EXPECT(comment.kind == COMMENT_FOREIGN);
	if (comment.kind == COMMENT_OURS)
		expect_printable(arena, comment_format(arena, &comment));
	inherit(arena, &comment.tag);
}

/* Words after the tag always hold the node. The input also serves as sinfo's output. */
void fuzz_reason(struct arena *arena, const struct contents *input)
{
	struct reason reason = reason_read(arena, input->bytes);
	struct slurm_node node;

	EXPECT(!reason.id || text_after(input->bytes, "slurm-ib: "));
	if (reason.id && reason.has_tag)
		EXPECT(reason_read(arena, text_format(arena, "%s ticket", input->bytes)).has_note);
	inherit(arena, &reason.tag);
	if (sinfo_parse_node(arena, input->bytes, &node) == 0)
		EXPECT(strstr(input->bytes, node.reason) && strstr(input->bytes, node.comment));
	sinfo_parse_cluster(arena, input->bytes);
}

/* No record of a program's, whatever it says, is an event. */
void fuzz_kmsg(struct arena *arena, const struct contents *input)
{
	struct strings records = text_split(arena, input->bytes, '~');
	struct card_events forged = { 0 };
	struct node node = *tree_node();

	node.facts.uptime = 100;
	FOR_EACH (record, &records) {
		kernel_log_add_event(arena, *record, &node.card_events);
		kernel_log_add_event(arena, text_format(arena, "11,1,1,-;%s", *record), &forged);
	}
	EXPECT(!forged.count);
	judge_by(arena, (struct history){ 0 }, &node);
}
