/* SPDX-License-Identifier: MIT */
/*
 * Seeded random lives of a node, through the pure history, verdict and drain step. Its state passes
 * through the files' text, and a run may be killed before or after any action.
 */
#include "lib/health/judge.h"
#include "lib/state/state_records.h"
#include "tests/unit/unit.h"

enum {
	START = 1800000000,
	LIVES = 300,
	EVENTS = 120,
	PORTS = 4,
	FULL_RATE = 200
};

struct life {
	uint32_t seed, random;
	struct config config;
	struct node node;
	bool has_disk;
	int boots;
	const char *history, *drains, *disk; /* the files */
	struct slurm_node slurm;
	int64_t controller_started;
	bool others_drained;
	double let_pass[PORTS]; /* the least rate that an administrator has resumed each port with
				 */
	const char *rule;
};

#define EXPECT(life, condition)                                                                    \
	do {                                                                                       \
		if (!(condition))                                                                  \
			fail_msg("seed %u: not %s; rule %s, reason %s", (life)->seed, #condition,  \
				 (life)->rule, (life)->slurm.reason);                              \
	} while (0)

static unsigned pick(struct life *life, unsigned choices)
{
	life->random = life->random * 1664525U + 1013904223U;
	return (life->random >> 16) % choices;
}

static struct strings lines_of(const char *text)
{
	return text ? text_split(ARENA, text, '\n') : (struct strings){ 0 };
}

static void save_history(struct life *life, const struct verdict *verdict)
{
	life->history = history_format(ARENA, &verdict->history);
	life->disk = life->has_disk ? baseline_format(ARENA, &verdict->history.baseline) : NULL;
}

static struct verdict check(struct life *life)
{
	struct strings lines = lines_of(life->history), saved = lines_of(life->disk);
	struct verdict verdict = { .node = &life->node };
	struct history earlier;

	assert_int_equal(history_parse(ARENA, &lines, &earlier), 0);
	if (!life->history) {
		earlier.boot_id = life->node.facts.boot_id;
		assert_int_equal(baseline_parse(ARENA, &saved, &earlier.baseline), 0);
	}
	verdict.history = history_advance(ARENA, &earlier, &life->config, &life->node);
	judge_verdict(ARENA, &life->config, &verdict);
	save_history(life, &verdict);
	return verdict;
}

static bool is_ours(const struct life *life)
{
	return life->slurm.drained && text_after(life->slurm.reason, "slurm-ib: ") &&
	       !strstr(life->slurm.reason, "ticket");
}

/* The oracle, which knows the hardware and nothing of baselines. */
static bool has_unwaived_fault(const struct life *life)
{
	double have = 0, least = 0;
	bool any = false;

	for (int i = 0; i < PORTS; i++) {
		any |= life->node.ports.at[i].rate < life->let_pass[i];
		have += life->node.ports.at[i].rate;
		least += life->let_pass[i];
	}
	/* With no disk, it is not known which port was waived. */
	return life->has_disk ? any : have < least;
}

static struct slurm_nodes cluster_of(const struct life *life)
{
	struct slurm_nodes nodes = { 0 };
	struct slurm_node node = life->slurm;

	for (int i = 0; i < (life->others_drained ? 4 : 1); i++) {
		node.name = i ? "other" : life->config.node_name;
		PUSH(ARENA, &nodes, node);
	}
	return nodes;
}

static void carry_out(struct life *life, const struct drain_step *step, struct verdict *verdict)
{
	if (step->action == AMEND_HISTORY) {
		history_amend(ARENA, &verdict->history, &step->amendment);
		verdict->history.baseline = baseline_advance(ARENA, &verdict->history.baseline,
							     &life->config, &life->node);
		judge_verdict(ARENA, &life->config, verdict);
		save_history(life, verdict);
	}
	if (step->action == DRAIN || step->action == UNDRAIN) {
		EXPECT(life, is_ours(life) || (step->action == DRAIN && !life->slurm.drained));
		EXPECT(life, !life->slurm.down);
		EXPECT(life, step->action == DRAIN || !has_unwaived_fault(life));
		EXPECT(life, life->slurm.drained || findings_fault(&verdict->findings));
		life->slurm.drained = step->action == DRAIN;
		life->slurm.reason = step->action == DRAIN ? step->text : "";
	}
	if (step->comment)
		life->slurm.comment = step->comment;
}

/* As the gate does it. It dies after "moves" saves and actions. */
static void run(struct life *life, enum role role, unsigned moves)
{
	struct verdict verdict = check(life);
	struct situation situation = { &life->config, &verdict, role, life->node.facts,
				       .real_time = life->node.facts.time };
	struct strings lines = lines_of(life->drains);
	struct slurm_nodes cluster;
	struct drains state;

	assert_int_equal(drains_parse(ARENA, &lines, &state), 0);
	for (int steps = 0; moves--; steps++) {
		struct drain_step step = drain_step(ARENA, &state, &situation);

		EXPECT(life, steps < 12);
		life->rule = step.rule;
		state = step.state;
		if (step.action == DRAIN || step.action == UNDRAIN || step.action == ASK_NODE) {
			life->drains = drains_format(ARENA, &state);
			if (!moves--)
				return;
		}
		carry_out(life, &step, &verdict);
		if (step.action == ASK_NODE)
			situation.slurm = &life->slurm;
		if (step.action == ASK_CONTROLLER)
			situation.controller_started = &life->controller_started;
		if (step.action == ASK_CLUSTER) {
			cluster = cluster_of(life);
			situation.cluster = &cluster;
		}
		if (step.action == LEAVE) {
			life->drains = moves ? drains_format(ARENA, &state) : life->drains;
			return;
		}
	}
}

static void pass_time(struct life *life, int seconds)
{
	life->node.facts.time += seconds;
	life->node.facts.uptime += seconds;
}

static void set_rate(struct port *port, double rate)
{
	port->counters[COUNTER_LINK_DOWNED] += port->rate > 0 && rate <= 0;
	port->state = rate > 0 ? PORT_ACTIVE : PORT_DOWN;
	port->rate = rate;
}

/* The ports may come back under each other's names. */
static void reboot(struct life *life)
{
	unsigned shift = pick(life, PORTS);

	pass_time(life, 5 * MINUTE);
	life->node.facts.uptime = 30;
	STORE(life->node.facts.boot_id, text_format(ARENA, "boot%d", ++life->boots));
	life->history = life->drains = NULL;
	for (unsigned i = 0; i < PORTS; i++) {
		STORE(life->node.ports.at[i].name,
		      text_format(ARENA, "mlx5_%u:1", (i + shift) % PORTS));
		life->node.ports.at[i].counters[COUNTER_LINK_DOWNED] = 0;
	}
}

static void put_in_service(struct life *life)
{
	life->slurm = (struct slurm_node){ .reason = "", .comment = life->slurm.comment };
}

/* The administrator has seen the node as a health check left it. */
static void resume(struct life *life)
{
	run(life, HEALTH_CHECK, UINT32_MAX);
	for (int i = 0; i < PORTS && life->slurm.drained; i++)
		if (life->node.ports.at[i].rate < life->let_pass[i])
			life->let_pass[i] = life->node.ports.at[i].rate;
	put_in_service(life);
}

static void happen(struct life *life)
{
	static const double rates[] = { 0, 100, FULL_RATE, FULL_RATE, FULL_RATE, FULL_RATE };
	struct port *port = &life->node.ports.at[pick(life, PORTS)];

	switch (pick(life, 24)) {
	case 0:
		reboot(life);
		break;
	case 1:
		resume(life);
		break;
	case 2: /* the controller loses the drain */
		life->controller_started = life->node.facts.time;
		put_in_service(life);
		break;
	case 3:
		life->slurm.reason = is_ours(life)
					     ? text_format(ARENA, "%s ticket 7", life->slurm.reason)
					     : "fan";
		life->slurm.drained = true;
		break;
	case 4:
		port->counters[COUNTER_LINK_DOWNED] =
			pick(life, 2) ? 0 : port->counters[COUNTER_LINK_DOWNED] + 3;
		break;
	case 5:
		life->others_drained = pick(life, 2);
		life->slurm.maintenance = !pick(life, 4);
		break;
	case 6:
	case 7:
	case 8:
	case 9:
	case 10:
		set_rate(port, rates[pick(life, LENGTH(rates))]);
		break;
	default:
		break;
	}
}

static struct life born(uint32_t seed)
{
	struct life life = { .seed = seed,
			     .random = seed,
			     .config = config_of(""),
			     .has_disk = seed % 3,
			     .slurm = { .reason = "", .comment = "" },
			     .rule = "" };

	for (int i = 0; i < PORTS; i++) {
		add_port(&life.node, text_format(ARENA, "mlx5_%d", i))->card_guid =
			0x100 + (unsigned)i;
		life.let_pass[i] = FULL_RATE;
	}
	life.node.facts.time = START;
	life.node.facts.uptime = DAY;
	run(&life, HEALTH_CHECK, UINT32_MAX);
	return life;
}

/* Returns whether the node ended in service. */
static bool live(uint32_t seed)
{
	struct life life = born(seed);

	for (int event = 0; event < EVENTS; event++) {
		bool killed = !pick(&life, 4), health_check = pick(&life, 4);

		pass_time(&life, pick(&life, 8) ? MINUTE : HOUR);
		happen(&life);
		pass_time(&life, 1);
		run(&life, health_check ? HEALTH_CHECK : PROLOG,
		    killed ? pick(&life, 8) : UINT32_MAX);
		if (!killed && health_check && life.node.facts.uptime > BOOT_SECONDS)
			EXPECT(&life, life.slurm.drained || !has_unwaived_fault(&life));
	}

	FOR_EACH (port, &life.node.ports)
		set_rate(port, FULL_RATE);
	/* Flaps take a day to age out. */
	for (int hour = 0; hour < 32; hour++) {
		pass_time(&life, HOUR);
		run(&life, HEALTH_CHECK, UINT32_MAX);
	}

	struct comment comment = comment_read(ARENA, life.slurm.comment);
	EXPECT(&life, comment.kind == COMMENT_OURS && comment.status == SEVERITY_INFO);
	if (is_ours(&life))
		EXPECT(&life, comment.waits == WAITS_FOR_ADMINISTRATOR &&
				      strstr(life.slurm.reason, "third drain"));
	return !life.slurm.drained;
}

TEST(no_life_breaks_a_promise)
{
	unsigned in_service = 0;

	for (uint32_t seed = 1; seed <= LIVES; seed++) {
		in_service += live(seed);
		arena_free(ARENA);
	}
	assert_in_range(in_service, LIVES / 10, LIVES - LIVES / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(no_life_breaks_a_promise),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
