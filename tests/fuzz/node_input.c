/* SPDX-License-Identifier: MIT */
/* Targets for what the kernel, the cards, the controller and earlier runs hand us. */
#include "tests/fuzz/fuzz.h"

#include "cli/pin.h"
#include "lib/health/judge.h"
#include "lib/health/metrics.h"
#include "lib/plan/traffic.h"
#include "lib/slurm/nodes.h"
#include "lib/state/state_records.h"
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
	const char *written = history_format(arena, history);
	struct strings lines = lines_of(arena, written);
	struct history again;

	EXPECT(history_parse(arena, &lines, &again) == 0);
	EXPECT(text_is(written, history_format(arena, &again)));
}

static void judge_and_check(struct arena *arena, const struct history *earlier,
			    const struct node *node)
{
	struct history history = history_advance(arena, earlier, tree_config(), node);

	history.findings = judge_node(arena, tree_config(), node, &history);
	expect_printable_findings(arena, &history.findings);

	struct verdict verdict = { .findings = history.findings, .history = history };
	if (findings_fault(&verdict.findings))
		expect_printable(arena, reason_format(arena, &verdict,
						      findings_fault(&verdict.findings), false));
	expect_history_survives(arena, &history);
	metrics_format(arena, node, &history.findings, &(struct drains){ 0 }, 0);
}

static void use_node(struct arena *arena, const struct node *node)
{
	struct history earlier =
		history_advance(arena, &(struct history){ 0 }, tree_config(), tree_node());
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

static struct drain_step decide(struct arena *arena, struct drains *drains,
				const struct slurm_node *slurm, bool unhealthy)
{
	struct verdict verdict = { .conclusive = true,
				   .node = tree_node(),
				   .history.baseline.origin = BASELINE_OWN };
	struct config config = *tree_config();

	config.undrain_after = 0;
	config.publish = false;
	if (unhealthy)
		finding_add(arena, &verdict.findings, SEVERITY_CRITICAL, FINDING_PORT_DOWN,
			    "mlx5_0:1", "it is DOWN");

	struct situation situation = { &config,
				       &verdict,
				       HEALTH_CHECK,
				       tree_node()->facts,
				       .slurm = slurm,
				       .cluster = &(struct slurm_nodes){ 0 },
				       .controller_started = &(int64_t){ 0 } };
	struct drain_step step = drain_step(arena, drains, &situation);
	return step.action == AMEND_HISTORY ? drain_step(arena, &step.state, &situation) : step;
}

/* A healthy node is never drained, and a reason that is not ours is never lifted or replaced. */
void fuzz_scontrol(struct arena *arena, const struct contents *input)
{
	struct slurm_node slurm;

	if (scontrol_parse_node(arena, input->bytes, &slurm))
		return;
	EXPECT(!strchr(slurm.reason, '\n') && strstr(input->bytes, slurm.reason));

	enum drain_action healthy = decide(arena, &(struct drains){ 0 }, &slurm, false).action;
	enum drain_action unhealthy = decide(arena, &(struct drains){ 0 }, &slurm, true).action;

	EXPECT(healthy != DRAIN && unhealthy != UNDRAIN);
	if (slurm.down || slurm.in_fail_state || slurm.rebooting)
		EXPECT(healthy == LEAVE);
	if (slurm.drained && *slurm.reason && !text_after(slurm.reason, "slurm-ib: "))
		EXPECT(healthy == LEAVE && unhealthy == LEAVE);
}

static void check_drains(struct arena *arena, struct drains *drains)
{
	const char *written = drains_format(arena, drains);
	struct strings lines = lines_of(arena, written);
	struct drains again;

	EXPECT(drains_parse(arena, &lines, &again) == 0);
	EXPECT(text_is(written, drains_format(arena, &again)));
	EXPECT(decide(arena, drains, &(struct slurm_node){ .reason = "", .comment = "" }, true)
		       .action == DRAIN);
	EXPECT(decide(arena, &again,
		      &(struct slurm_node){ .drained = true, .reason = "fan", .comment = "" },
		      false)
		       .action == LEAVE);
}

/* What was read from a state file can be written, read again, and judged by. */
void fuzz_state(struct arena *arena, const struct contents *input)
{
	struct strings lines;
	struct history history;
	struct drains drains;

	if (store_parse(arena, "history", input->bytes, &lines) == 0 &&
	    history_parse(arena, &lines, &history) == 0 && history.boot_id) {
		expect_history_survives(arena, &history);
		judge_and_check(arena, &history, tree_node());
	}
	if (store_parse(arena, "drains", input->bytes, &lines) == 0 &&
	    drains_parse(arena, &lines, &drains) == 0)
		check_drains(arena, &drains);
}
