/* SPDX-License-Identifier: MIT */
/*
 * Seeded random lives of a node, through the prolog's own run_check and run_act, and its real
 * files. The linker puts this file's hardware, controller and disks under them. A run may be killed
 * before or after any write.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/model/pool.h"
#include "tests/unit/scratch.h"

enum {
	START = 1800000000,
	LIVES = 60,
	EVENTS = 120,
	RAILS = 4,
	STORAGE = RAILS, /* the fifth port, on a fabric of its own */
	FULL_RATE = 200,
	BOOT_SECONDS = 5 * MINUTE,
	COMPUTE_LID = 1,
	STORAGE_LID = 7,
	TEXT_MAX = 2048
};

static const char *const slips[] = { "", "Devices=mxl5_*", "LinkLayer=Ethernet",
				     "ExcludeDevices=02:00.0" };

static struct life {
	uint32_t seed, random;
	bool has_disk, run_is_full, disk_is_full, others_drained;
	const char *slip;
	int boots;
	unsigned name_shift;
	int64_t time, booted;
	double rates[RAILS + 1];
	uint64_t lids[RAILS + 1], flaps[RAILS + 1];

	/* The controller. */
	bool drained, maintenance;
	char reason[TEXT_MAX], comment[TEXT_MAX];
	int64_t controller_started;

	/* The oracle, which knows the hardware and nothing of baselines. */
	bool reason_is_ours, comment_is_theirs;
	double named[RAILS];	/* each rail's rate when our reason was written */
	double let_pass[RAILS]; /* the least that a resume has accepted */
	bool moved_is_named, moved_passes;
	int64_t moved_seen; /* since when health checks could see a rail on the storage fabric */
	int64_t rail_flapped;
	bool storage_was_seen; /* by a node with no disk, in this boot and beside its rails */

	unsigned moves; /* that the run has left before it is killed */
	jmp_buf kill;
} life;

static struct {
	unsigned drains, undrains, kills, waived, storage_faults;
} seen;

#define EXPECT(condition)                                                                          \
	do {                                                                                       \
		if (!(condition))                                                                  \
			fail_msg("seed %u at %lld: not %s; reason %s; comment %s", life.seed,      \
				 (long long)(life.time - START), #condition, life.reason,          \
				 life.comment);                                                    \
	} while (0)

static unsigned pick(unsigned choices)
{
	life.random = life.random * 1664525U + 1013904223U;
	return (life.random >> 16) % choices;
}

static void move(void)
{
	if (!life.moves--)
		longjmp(life.kill, 1);
}

static bool is_moved(void)
{
	for (int i = 0; i < RAILS; i++)
		if (life.rates[i] > 0 && life.lids[i] != COMPUTE_LID)
			return true;
	return false;
}

static bool rails_are_whole(void)
{
	for (int i = 0; i < RAILS; i++)
		if (life.rates[i] < FULL_RATE)
			return false;
	return !is_moved();
}

static bool has_fault_that_no_resume_named(void)
{
	double have = 0, least = 0;
	bool any = false;

	for (int i = 0; i < RAILS; i++) {
		any |= life.rates[i] < life.let_pass[i];
		have += life.rates[i];
		least += life.let_pass[i];
	}

	bool has_left = life.moved_seen && life.time - life.moved_seen >= FAILOVER_SECONDS;
	if (life.has_disk)
		return any || (has_left && !life.moved_passes);
	/* With no disk, it is not known which port was waived, but only how much. */
	return have - (has_left ? life.rates[RAILS - 1] : 0) < least;
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,misc-unused-parameters): the linker's names */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"
int __real_file_replace_at(int parent, const char *name, const char *text);

time_t __wrap_time(time_t *unused)
{
	return life.time;
}

struct node_facts __wrap_read_facts(struct sysroot *root)
{
	struct node_facts facts = { .time = life.time,
				    .steady_time = life.time,
				    .uptime = (double)(life.time - life.booted) };

	snprintf(facts.boot_id, sizeof(facts.boot_id), "boot%d", life.boots);
	return facts;
}

struct probe __wrap_probe_run(struct sysroot *root, const struct probe_request *request,
			      double deadline)
{
	struct probe probe = { PROBE_OK, .is_whole = true, .answer = "" };

	for (unsigned i = 0; i <= RAILS; i++) {
		struct port *port =
			add_port(&probe.node, text_format(ARENA, "mlx5_%u",
							  (i + life.name_shift) % (RAILS + 1)));

		STORE(port->physical, port->pci.address);
		port->card_guid = 0x100 + i;
		port->subnet_prefix = 0xfe80;
		port->rate = life.rates[i];
		port->state = port->rate > 0 ? PORT_ACTIVE : PORT_DOWN;
		port->sm_lid = port->cable.manager.lid = port->rate > 0 ? life.lids[i] : 0;
		port->counters[COUNTER_LINK_DOWNED] = life.flaps[i];
	}
	probe.node.facts = __wrap_read_facts(root);
	probe.node.facts.read_managers = true;
	candidates_mark(request->config, &probe.node);
	return probe;
}

static int write_unless(bool is_full, int parent, const char *name, const char *text)
{
	move();
	errno = ENOSPC;

	int result = is_full ? -1 : __real_file_replace_at(parent, name, text);
	move();
	return result;
}

int __wrap_file_replace_at(int parent, const char *name, const char *text)
{
	return write_unless(life.run_is_full, parent, name, text);
}

int __wrap_file_replace_durably_at(int parent, const char *name, const char *text)
{
	return write_unless(life.disk_is_full, parent, name, text);
}

/* A fork for each would take most of the test's time. */
int __wrap_child_call(struct arena *arena, int (*work)(int, void *), void *context, double deadline,
		      const char **output)
{
	int fd = memfd_create("output", 0), status = work(fd, context);
	struct contents file;

	lseek(fd, 0, SEEK_SET);
	assert_int_equal(file_read_rest(arena, fd, 1 << 20, &file), 0);
	close(fd);
	*output = file.bytes;
	return status;
}

int __wrap_slurm_ask_node(struct slurm *slurm, struct slurm_node *node)
{
	move();
	*node = (struct slurm_node){ life.drained, .maintenance = life.maintenance,
				     .reason = text_format(ARENA, "%s", life.reason),
				     .comment = text_format(ARENA, "%s", life.comment),
				     .cpus = "8" };
	return 0;
}

int __wrap_slurm_ask_cluster(struct slurm *slurm, struct slurm_nodes *nodes)
{
	struct slurm_node node;

	__wrap_slurm_ask_node(slurm, &node);
	*nodes = (struct slurm_nodes){ 0 };
	for (int i = 0; i < 10; i++) {
		node.name = i ? "other" : slurm->config->node_name;
		PUSH(ARENA, nodes, node);
		node.drained &= life.others_drained && i < 3;
		node.comment = "";
	}
	return 0;
}

int __wrap_slurm_ask_started(struct slurm *slurm, int64_t *started)
{
	*started = life.controller_started;
	return 0;
}

int __wrap_slurm_drain(struct slurm *slurm, const char *reason)
{
	move();
	EXPECT(!life.drained || life.reason_is_ours);
	EXPECT(life.drained || !rails_are_whole() || life.time - life.rail_flapped <= DAY ||
	       (!life.has_disk && !life.storage_was_seen));

	struct reason old = reason_read(ARENA, life.reason), new = reason_read(ARENA, reason);
	bool is_reworded = life.drained &&
			   old.repeat != new.repeat &&text_is(old.message, new.message) &&
			   text_is(old.subject, new.subject) && text_is(old.faults, new.faults);
	if (!is_reworded) {
		memcpy(life.named, life.rates, sizeof(life.named));
		life.moved_is_named = is_moved();
		if (is_moved() && !life.has_disk)
			life.named[RAILS - 1] = 0;
	}
	seen.drains += !life.drained;
	life.drained = life.reason_is_ours = true;
	assert_int_equal(STORE(life.reason, reason), 0);
	move();
	return 0;
}

int __wrap_slurm_undrain(struct slurm *slurm)
{
	move();
	EXPECT(life.drained && life.reason_is_ours);
	EXPECT(life.slip != slips[1]);
	EXPECT(*life.slip || !has_fault_that_no_resume_named());
	seen.undrains++;
	life.drained = life.reason_is_ours = life.moved_is_named = false;
	memcpy(life.named, life.let_pass, sizeof(life.named));
	*life.reason = '\0';
	move();
	return 0;
}

int __wrap_slurm_set_comment(struct slurm *slurm, const char *comment)
{
	move();
	EXPECT(!life.comment_is_theirs);
	assert_int_equal(STORE(life.comment, comment), 0);
	move();
	return 0;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*,misc-unused-parameters) */

/* An acceptance ends when a check that can save its news has seen the fault cleared. */
static void note_health_check(void)
{
	bool is_kept = !life.run_is_full && !life.disk_is_full && !*life.slip &&
		       (life.has_disk || life.time - life.booted >= BOOT_SECONDS);

	for (int i = 0; i < RAILS && is_kept; i++)
		if (life.has_disk ? life.rates[i] == FULL_RATE && life.lids[i] == COMPUTE_LID
				  : rails_are_whole())
			life.let_pass[i] = life.named[i] = FULL_RATE;
	if (is_kept && rails_are_whole())
		life.moved_passes = life.moved_is_named = false;
	if (is_kept && is_moved() && life.rates[0] > 0 && life.rates[1] > 0 && !life.moved_seen)
		life.moved_seen = life.time;
	life.storage_was_seen |= is_kept && rails_are_whole() && life.rates[STORAGE] > 0;
}

/* Returns false if it was killed. */
static bool run_prolog(enum role role, unsigned moves)
{
	static struct run run;
	const int first_free = dup(0);

	close(first_free);
	arena_free(ARENA);
	run = (struct run){ ARENA, .root = { .directory = "" }, .role = role,
			    .started = clock_now(), .records = true };
	run.deadline = run.started + HOUR;
	run.config = config_of(text_format(ARENA, "StateDir=%s BaselineDir=%s %s", path("run"),
					   life.has_disk ? path("disk") : "none", life.slip));
	life.moves = moves;
	if (setjmp(life.kill)) {
		child_close_from(first_free);
		seen.kills++;
		return false;
	}
	run_check(&run);
	assert_int_equal(run_act(&run), 0);
	if (role == HEALTH_CHECK)
		note_health_check();
	return true;
}

static void set_rate(int port, double rate)
{
	if (life.rates[port] > 0 && rate <= 0) {
		life.flaps[port]++;
		life.rail_flapped = port == STORAGE ? life.rail_flapped : life.time;
	}
	life.rates[port] = rate;
	life.moved_seen = 0;
}

static void empty(const char *name)
{
	nftw(path(name), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* The ports may come back under each other's names. */
static void reboot(void)
{
	life.time += BOOT_SECONDS;
	life.booted = life.time - 30;
	life.boots++;
	life.name_shift = pick(RAILS + 1);
	life.moved_seen = 0;
	life.run_is_full = life.storage_was_seen = false;
	memset(life.flaps, 0, sizeof(life.flaps));
	empty("run");
}

static void put_in_service(bool is_resume)
{
	for (int i = 0; i < RAILS; i++) {
		if (is_resume && life.named[i] < life.let_pass[i]) {
			life.let_pass[i] = life.named[i];
			seen.waived++;
		}
		life.named[i] = FULL_RATE;
	}
	life.moved_passes |= is_resume && life.moved_is_named;
	life.drained = life.reason_is_ours = life.moved_is_named = false;
	*life.reason = '\0';
}

/* They add a note, retype our words, or give their own. */
static void drain_by_hand(void)
{
	const char *tag = strstr(life.reason, " [v"), *words = "fan";
	unsigned how = life.reason_is_ours && tag ? pick(4) : 0;

	if (how == 1)
		words = text_format(ARENA, "%s ticket 7", life.reason);
	else if (how > 1)
		words = text_format(ARENA, "%.40s, ticket 7%s", life.reason, how == 2 ? tag : "");
	STORE(life.reason, words);
	life.drained = true;
	life.reason_is_ours = false;
}

static void happen(void)
{
	static const double rates[] = { 0,	   100,	      FULL_RATE, FULL_RATE,
					FULL_RATE, FULL_RATE, FULL_RATE, FULL_RATE };
	int port = (int)pick(RAILS + 1);

	switch (pick(40)) {
	case 0:
		reboot();
		break;
	case 1:
	case 2:
		put_in_service(true);
		break;
	case 3: /* the controller loses the drain */
		life.controller_started = life.time;
		put_in_service(false);
		break;
	case 4:
		drain_by_hand();
		break;
	case 5:
		life.flaps[port] = pick(2) ? 0 : life.flaps[port] + 3;
		life.rail_flapped = port == STORAGE ? life.rail_flapped : life.time;
		life.moved_seen = 0;
		break;
	case 6:
		life.others_drained = pick(2);
		life.maintenance = !pick(4);
		break;
	case 7:
		life.run_is_full = !pick(3);
		life.disk_is_full = !pick(3);
		life.moved_seen = 0;
		break;
	case 8: /* with no disk, only the shape under the last valid selection is known */
		life.slip = slips[pick(2) ? 0 : pick(life.has_disk ? LENGTH(slips) : 2)];
		life.moved_seen = 0;
		break;
	case 9:
		life.comment_is_theirs = life.has_disk && pick(2);
		if (life.has_disk)
			STORE(life.comment,
			      life.comment_is_theirs ? "slurm-ib: ok, says ticket 7" : "");
		break;
	case 10:
		set_rate(RAILS - 1, 0);
		life.lids[RAILS - 1] = pick(3) ? COMPUTE_LID : STORAGE_LID;
		set_rate(RAILS - 1, FULL_RATE);
		break;
	case 11:
	case 12:
		life.rates[STORAGE] = rates[pick(3)];
		life.flaps[STORAGE]++;
		seen.storage_faults += !life.drained;
		break;
	default:
		if (port != STORAGE && !pick(3))
			set_rate(port, rates[pick(LENGTH(rates))]);
	}
}

static void be_born(uint32_t seed)
{
	life = (struct life){ seed,
			      seed,
			      .has_disk = seed % 3,
			      .slip = slips[0],
			      .time = START,
			      .booted = START - DAY };
	for (int i = 0; i <= RAILS; i++) {
		life.rates[i] = FULL_RATE;
		life.lids[i] = i == STORAGE ? STORAGE_LID : COMPUTE_LID;
	}
	for (int i = 0; i < RAILS; i++)
		life.let_pass[i] = life.named[i] = FULL_RATE;
	empty("run");
	empty("disk");
	run_prolog(HEALTH_CHECK, UINT32_MAX);
}

/* The rails are repaired, and the storage port is left as it is. Flaps take a day to age out. */
static void heal(void)
{
	life.run_is_full = life.disk_is_full = life.comment_is_theirs = false;
	life.slip = slips[0];
	if (life.has_disk)
		*life.comment = '\0';
	set_rate(RAILS - 1, 0);
	life.lids[RAILS - 1] = COMPUTE_LID;
	for (int i = 0; i < RAILS; i++)
		set_rate(i, FULL_RATE);
	for (int hour = 0; hour < 32; hour++) {
		life.time += HOUR;
		run_prolog(HEALTH_CHECK, UINT32_MAX);
	}
}

static void live(uint32_t seed)
{
	be_born(seed);
	for (int event = 0; event < EVENTS; event++) {
		bool is_killed = !pick(4), is_health_check = pick(4);

		life.time += pick(8) ? MINUTE : HOUR;
		happen();
		life.time++;
		if (run_prolog(is_health_check ? HEALTH_CHECK : PROLOG,
			       is_killed ? pick(16) : UINT32_MAX) &&
		    is_health_check && !*life.slip && life.time - life.booted > BOOT_SECONDS)
			EXPECT(life.drained || !has_fault_that_no_resume_named());
	}
	heal();

	struct comment comment = comment_read(ARENA, life.comment);
	EXPECT(comment.kind == COMMENT_OURS && comment.status != SEVERITY_CRITICAL);
	EXPECT(life.time - comment.date <= (int64_t)8 * HOUR);
	if (life.reason_is_ours)
		EXPECT(comment.waits == WAITS_FOR_ADMINISTRATOR &&
		       strstr(life.reason, "resume it by hand"));
}

static uint32_t setting(const char *variable, uint32_t usual)
{
	const char *value = getenv(variable);

	return value ? (uint32_t)strtoul(value, NULL, 10) : usual;
}

TEST(no_life_breaks_a_promise)
{
	uint32_t first = setting("SEED", 1), lives = setting("LIVES", LIVES);

	for (uint32_t seed = first; seed < first + lives; seed++)
		live(seed);
	/* The lives must reach what they are about. */
	assert_true(seen.drains > lives && seen.undrains > lives / 2 && seen.kills > lives &&
		    seen.waived > lives / 2 && seen.storage_faults > lives / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(no_life_breaks_a_promise),
	};

	return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
