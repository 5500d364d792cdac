/* SPDX-License-Identifier: MIT */
/* Targets for what the kernel, the cards, the controller and earlier runs hand us. */
#include "tests/fuzz/fuzz.h"

#include "cli/pin.h"
#include "lib/health/drain.h"
#include "lib/health/judge.h"
#include "lib/health/metrics.h"
#include "lib/plan/traffic.h"
#include "lib/slurm/nodes.h"
#include "lib/state/records.h"
#include "lib/state/saved_jobs.h"
#include "lib/state/store.h"
#include "probe/answer.h"
#include "probe/node/read.h"

static struct strings lines_of(struct arena *arena, const char *body)
{
	struct strings lines = text_split(arena, body, '\n');

	EXPECT(!*lines.at[--lines.count]);
	return lines;
}

static void expect_history_survives(struct arena *arena, const struct history *history)
{
	const char *written = history_format(arena, history, EXTENT_BOOT, 0);
	struct strings lines = lines_of(arena, written);
	struct history again;

	EXPECT(history_parse(arena, &lines, 0, &again) == 0);
	EXPECT(text_is(written, history_format(arena, &again, EXTENT_BOOT, 0)));
}

static void judge_and_check(struct arena *arena, const struct history *earlier,
			    const struct node *node)
{
	struct reading reading = { node, .was_read = true };
	struct verdict verdict = judge_reading(arena, tree_config(), &reading, earlier);
	struct history history = verdict.history;

	expect_printable_findings(arena, &history.findings);
	if (findings_fault(&verdict.findings))
		expect_printable(arena,
				 reason_format(arena, &verdict, findings_fault(&verdict.findings),
					       NO_REPEAT));
	expect_history_survives(arena, &history);
	metrics_format(arena, tree_config(), &verdict, &(struct standing){ 0 }, 0);
}

static void use_node(struct arena *arena, const struct node *node)
{
	struct history earlier =
		history_advance(arena, &(struct history){ 0 }, tree_config(),
				&(struct reading){ tree_node(), .was_read = true });
	struct config pinned = pin_node(arena, tree_config(), node).config, parsed;
	const char *error;

	judge_and_check(arena, &earlier, node);
	plan_and_check(arena, node, &(struct options){ 0 }, (char *[]){ NULL });
	plan_and_check(arena, node, &(struct options){ 0 },
		       (char *[]){ "SLURM_STEP_GPUS=1", NULL });
	/* What slurm-ib config prints must be a good ib.conf. */
	EXPECT(config_parse(arena, &(struct config_source){ .node_name = "gpu01" },
			    pin_format(arena, &pinned), &parsed, &error) == 0);
}

static const char *answer_for(struct arena *arena, const struct node *node)
{
	struct text text = { 0 };

	text_add(arena, &text, PROBE_ANSWER_START);
	answer_add_sysfs(arena, &text, node);
	text_add(arena, &text, "done part=sysfs\n");
	answer_add_verbs(arena, &text, node);
	text_add(arena, &text, "done part=verbs\n");
	return text.at;
}

/* Whatever the reader accepts of a probe's answer can be judged, planned for and reported. */
void fuzz_probe(struct arena *arena, const struct contents *input)
{
	struct probe_answer answer = probe_answer_read(arena, input->bytes);
	struct findings findings = { 0 };

	if (answer.done >= PART_SYSFS) {
		judge_and_check(arena, &(struct history){ 0 }, &answer.node);
		plan_and_check(arena, &answer.node, &(struct options){ 0 },
			       (char *[]){ "SLURM_STEP_GPUS=1", NULL });
	}
	expect_printable(arena, traffic_report(arena, &answer.seen.before, &answer.seen.after, "",
					       &findings));

	const char *rails = traffic_rails(arena, &answer.seen.before, &answer.seen.after);
	expect_printable(arena, rails ? rails : "");
}

/* The last line that reads "END=VALUE", where the path ends so. A '~' stands for a newline. */
static const char *value_for(struct arena *arena, const struct strings *lines, const char *path)
{
	size_t length = strlen(path);

	for (size_t i = lines->count; i-- > 0;) {
		size_t end = strcspn(lines->at[i], "=");

		if (lines->at[i][end] && end <= length &&
		    memcmp(path + length - end, lines->at[i], end) == 0) {
			struct strings pieces = text_split(arena, lines->at[i] + end + 1, '~');

			return text_join(arena, &pieces, "\n");
		}
	}
	return NULL;
}

/* Changes files of the tree, and has the real readers read it. */
void fuzz_sysfs(struct arena *arena, const struct contents *input)
{
	const struct strings *files = tree_files();
	struct strings lines = text_split(arena, input->bytes, '\n');
	struct contents *saved = arena_alloc(arena, files->count, sizeof(*saved));
	struct sysroot root = tree_root(arena);
	struct node node;

	for (size_t i = 0; i < files->count; i++) {
		const char *value = value_for(arena, &lines, files->at[i]);

		if (!value)
			continue;
		EXPECT(sysroot_private(&root, &saved[i], "%s", files->at[i]) == 0);
		tree_write(arena, files->at[i], &(struct contents){ (char *)value, strlen(value) });
	}
	if (tree_read(&root, &node) == 0) {
		/* Whatever sysfs says, the probe's answer must be accepted, and lose nothing. */
		const char *sent = answer_for(arena, &node);
		struct probe_answer answer = probe_answer_read(arena, sent);

		EXPECT(!answer.problem && answer.done == PART_VERBS);
		EXPECT(text_is(sent, answer_for(arena, &answer.node)));
		use_node(arena, &answer.node);
	}
	for (size_t i = files->count; i-- > 0;)
		if (saved[i].bytes)
			tree_write(arena, files->at[i], &saved[i]);
}

/* Only the mark makes a card a manager of switches, and only that card. */
void fuzz_vpd(struct arena *arena, const struct contents *input)
{
	const struct port *card = node_port(tree_node(), "mlx5_0:1");
	struct sysroot root = tree_root(arena);
	struct node node = { .facts = tree_node()->facts };
	bool marked = false;

	for (size_t i = 0; i < input->length; i++)
		marked |= text_after(input->bytes + i, "SW_MNG") != NULL;
	FOR_EACH (port, &tree_node()->ports)
		PUSH(arena, &node.ports, *port);
	tree_write(arena, text_format(arena, "%s/vpd", card->pci.directory), input);
	read_vpd(&root, &(struct probe_request){ .config = tree_config() }, &(struct vpds){ 0 },
		 &node);
	FOR_EACH (port, &node.ports)
		EXPECT(port->manages_switches == (marked && text_is(port->name, card->name)));
	EXPECT(strlen(vpd_chip(arena, input)) <= UINT8_MAX);
}

static enum drain_action decide(struct arena *arena, const struct standing *standing,
				const struct slurm_node *slurm, bool unhealthy)
{
	struct slurm_view view = { YES, YES, YES, .node = *slurm };
	struct reading reading = { tree_node(), .was_read = true };
	struct history history = { .baseline = { BASELINE_OWN, .accepted = 1 } };
	struct config config = *tree_config();

	config.undrain_after = 0;
	config.min_ports = unhealthy ? 99 : 0;
	config.ipoib_subnet.prefix = 0;

	struct situation situation = { &config, HEALTH_CHECK, &reading, &view, .can_save = true };
	struct decision decision = drain_decide(arena, &situation, &history, standing);
	EXPECT(!findings_fault(&decision.verdict.findings) == !unhealthy);
	return decision.action;
}

/* A healthy node is never drained, and a reason that is not ours is never lifted or replaced. */
void fuzz_scontrol(struct arena *arena, const struct contents *input)
{
	struct slurm_node slurm;

	if (scontrol_parse_node(arena, input->bytes, &slurm))
		return;
	EXPECT(!strchr(slurm.reason, '\n') && strstr(input->bytes, slurm.reason));

	enum drain_action healthy = decide(arena, &(struct standing){ 0 }, &slurm, false);
	enum drain_action unhealthy = decide(arena, &(struct standing){ 0 }, &slurm, true);

	EXPECT(healthy != DRAIN && unhealthy != UNDRAIN);
	if (slurm.down || slurm.in_fail_state || slurm.rebooting)
		EXPECT(healthy == LEAVE);
	if (slurm.drained && *slurm.reason && !text_after(slurm.reason, "slurm-ib: "))
		EXPECT(healthy == LEAVE && unhealthy == LEAVE);
}

static void check_standing(struct arena *arena, const struct standing *standing)
{
	const char *written = standing_format(arena, standing);
	struct strings lines = lines_of(arena, written);
	struct standing again;

	EXPECT(standing_parse(arena, &lines, &again) == 0);
	EXPECT(text_is(written, standing_format(arena, &again)));
	EXPECT(decide(arena, standing, &(struct slurm_node){ .reason = "", .comment = "" }, true) ==
	       DRAIN);
	EXPECT(decide(arena, &again,
		      &(struct slurm_node){ .drained = true, .reason = "fan", .comment = "" },
		      false) == LEAVE);
}

static void check_state(struct arena *arena, const struct strings *lines)
{
	struct history history;
	struct standing standing;

	if (history_parse(arena, lines, 0, &history) == 0) {
		expect_history_survives(arena, &history);
		judge_and_check(arena, &history, tree_node());
	}
	if (standing_parse(arena, lines, &standing) == 0)
		check_standing(arena, &standing);

	struct watched_jobs jobs = jobs_parse(arena, lines);
	const char *written = jobs_format(arena, &jobs);
	struct strings again = text_split(arena, written, '\n');
	jobs = jobs_parse(arena, &again);
	EXPECT(text_is(written, jobs_format(arena, &jobs)));
}

/* What was read from a state file, of any release, can be written, read again, and judged by. */
void fuzz_state(struct arena *arena, const struct contents *input)
{
	const char *run = text_format(arena, "run boot_id=%s", tree_node()->facts.boot_id);
	struct strings lines;

	if (store_parse(arena, "state", input->bytes, &lines) == 0)
		check_state(arena, &lines);
	for (size_t i = 0; i < OLD_STATE_FILES; i++) {
		struct strings files[OLD_STATE_FILES] = { { .at = &run, .count = 1 } };

		if (store_parse(arena, old_state_files[i], input->bytes, &files[i]))
			continue;
		lines = old_convert_state(arena, files, &tree_node()->facts);
		check_state(arena, &lines);
	}
}
