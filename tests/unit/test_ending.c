/* SPDX-License-Identifier: MIT */
/* What a step is told at its end, and whose sockets and peers count. */
#include <arpa/inet.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/plan/ending.h"
#include "lib/read/tcp.h"
#include "lib/read/watch.h"
#include "tests/unit/planning.h"

#define MIB (UINT64_C(1) << 20)

struct scene {
	const char *options;
	bool batch;
	struct ending ending;
	struct link_events link;
	uint64_t rdma, sent, received;
};

static const char *told(struct scene scene)
{
	struct config config = config_of("");
	struct node node = worker();
	struct step step = { .config = &config,
			     .node = &node,
			     .options = options_of(scene.options ? scene.options : ""),
			     .batch = scene.batch };
	struct observation seen = { .tcp = { scene.sent, scene.received } };
	struct meter meter = { .name = "mlx5_0:1", .network = NETWORK_RDMA, .unit = 1 };

	plan_step(ARENA, &step);
	PUSH(ARENA, &scene.ending.ports, &node.ports.at[0]);
	PUSH(ARENA, &seen.links, scene.link);
	PUSH(ARENA, &seen.before, meter);
	meter.counts[SENT] = scene.rdma;
	PUSH(ARENA, &seen.after, meter);

	struct findings findings = plan_ending(ARENA, &step, &scene.ending, &seen);
	assert_in_range(findings.count, 0, 1);
	return findings.count
		       ? text_format(ARENA, "%s: %s", summary(&findings), findings.at[0].message)
		       : "";
}

#define TOLD(...) told((struct scene){ __VA_ARGS__ })

TEST(tcp_must_be_bulk_either_way_and_far_more_than_rdma)
{
	assert_contains(TOLD(.sent = 65 * MIB, .received = 65 * MIB, .rdma = 32 * MIB),
			"warning traffic-on-ethernet");
	assert_string_equal(TOLD(.sent = 65 * MIB, .received = 65 * MIB, .rdma = 33 * MIB), "");
	assert_string_equal(TOLD(.sent = 64 * MIB, .received = 64 * MIB), "");
	assert_contains(TOLD(.received = 65 * MIB), "traffic-on-ethernet");
	assert_contains(TOLD(.sent = 65 * MIB), "traffic-on-ethernet");
	assert_string_equal(TOLD(.sent = 65 * MIB, .received = 65 * MIB, .rdma = NO_COUNT), "");
	assert_string_equal(TOLD("stacks=ipoib", .sent = 65 * MIB, .received = 65 * MIB), "");
}

TEST(the_advice_fits_the_step)
{
	const char *required = TOLD("require", .sent = 65 * MIB, .received = 65 * MIB);

	assert_contains(required, "critical traffic-on-ethernet");
	assert_null(strstr(required, "--ib-devices"));
	assert_contains(required, "--ib-stacks=ipoib");
	assert_null(strstr(TOLD("require stacks=ipoib", .sent = 65 * MIB), "--ib-"));
	assert_null(strstr(TOLD("devices=auto", .sent = 65 * MIB), "--ib-devices"));
	assert_contains(TOLD(.batch = true, .sent = 65 * MIB, .received = 65 * MIB),
			"give the job --ib-devices=auto");
}

TEST(only_this_nodes_own_link_or_card_puts_the_fault_here)
{
	struct link_events retries = { "mlx5_0:1", PORT_ACTIVE, .ran_out_of_retries = true };

	assert_contains(TOLD(.link = retries, .ending.failed = true), "probably at a peer");
	assert_string_equal(TOLD(.link = retries), "");
	retries.went_down = true;
	assert_contains(TOLD(.link = retries, .ending.failed = true), "the fault is on this node");
	assert_contains(TOLD(.link = { "mlx5_0:1", PORT_INIT }), "is still INIT");
	assert_contains(TOLD(.link = { "mlx5_0:1", .is_gone = true }), "disappeared");
	assert_contains(TOLD(.link = { "mlx5_0:1", .card_fault = "Fatal error" }), "(Fatal error)");
	assert_string_equal(TOLD(.link = { "mlx5_0:1", PORT_UNKNOWN }), "");
	assert_string_equal(TOLD(.link = { "mlx5_1:1", PORT_DOWN }), "");
}

TEST(a_step_that_fails_by_itself_is_told_nothing)
{
	assert_string_equal(TOLD("devices=auto", .ending.failed = true), "");
}

TEST(the_last_node_is_found_in_every_part_of_a_job)
{
	struct config config = config_of("");
	char **one = environment_of("SLURM_JOB_NODELIST=gpu07 SLURM_STEP_NODELIST=gpu07");
	char **first =
		environment_of("SLURM_JOB_NODELIST_HET_GROUP_10=a[1-2] "
			       "SLURM_JOB_NODELIST_HET_GROUP_9=gpu07 SLURM_JOB_NODELIST=gpu07");
	char **last =
		environment_of("SLURM_JOB_NODELIST=a,gpu[01-03,07] SLURM_STEP_NODELIST=gpu[07-08]");

	assert_false(job_has_other_nodes(&config, one));
	assert_true(job_has_other_nodes(&config, first) && job_has_other_nodes(&config, last));
	assert_false(job_ends_here(ARENA, &config, first));
	assert_true(job_ends_here(ARENA, &config, last));
	assert_true(job_step_ends_here(ARENA, &config, one));
	assert_false(job_step_ends_here(ARENA, &config, last));
	assert_false(job_ends_here(ARENA, &config, environment_of("SLURM_JOB_NODELIST=gpu[07")));
}

static bool is_among(const char *name, const char *nodes)
{
	return peer_name_is_among(text_format(ARENA, "%s", name), nodes);
}

TEST(a_nodes_other_names_have_its_own_as_a_part)
{
	assert_true(is_among("gpu07-ib0.example.org", "gpu[01-08]"));
	assert_true(is_among("ib-gpu07", "gpu[01-08]"));
	assert_true(is_among("ib0-r1-n2.example.org", "r1-n[1-2]"));
	assert_true(is_among("gpu07.example.org", "gpu07.example.org"));
	assert_false(is_among("biggpu07", "gpu[01-08]"));
	assert_false(is_among("nfs.site-gpu07.org", "gpu[01-08]"));
}

TEST(the_sockets_below_a_process_are_its_descendants_and_not_its_own)
{
	int ends[2];
	char byte;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(sockets_below(ARENA, getpid()).count, 0);

	pid_t child = fork();
	if (child == 0)
		_exit((int)read(ends[0], &byte, 1));

	struct inodes held = sockets_below(ARENA, getpid());
	struct stat status;
	assert_int_equal(write(ends[1], "", 1), 1);
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_int_equal(fstat(ends[0], &status), 0);
	assert_true(sockets_have(&held, status.st_ino));
}

TEST(a_jobs_open_files_cost_the_search_no_memory)
{
	int ends[2], copies[500];
	size_t blocks = 0;
	char byte;

	assert_int_equal(pipe(ends), 0);
	for (size_t i = 0; i < LENGTH(copies); i++)
		copies[i] = dup(ends[0]);

	pid_t child = fork();
	if (child == 0)
		_exit((int)read(ends[0], &byte, 1));
	sockets_below(ARENA, getpid());
	assert_int_equal(write(ends[1], "", 1), 1);
	assert_int_equal(waitpid(child, NULL, 0), child);
	for (size_t i = 0; i < LENGTH(copies); i++)
		close(copies[i]);
	for (void **block = (void **)ARENA->blocks; block; block = (void **)*block)
		blocks++;
	assert_in_range(blocks, 1, LENGTH(copies) / 5);
}

static uint64_t counted(const char *nodes, const char *local, const char *remote, bool is_mutual)
{
	struct tcp_peer peer = { .bytes = { MIB, MIB }, .is_mutual = is_mutual };
	uint64_t bytes[DIRECTIONS] = { 0 };

	assert_int_equal(inet_pton(AF_INET6, local, &peer.local), 1);
	assert_int_equal(inet_pton(AF_INET6, remote, &peer.remote), 1);
	peers_among(&(struct tcp_peers){ .at = &peer, .count = 1 }, nodes, bytes);
	return bytes[SENT];
}

TEST(a_peer_is_a_node_by_its_name_or_where_none_has_one_by_its_manner)
{
	const char *named = "::ffff:127.0.0.1", *unnamed = "fe80::1";

	assert_int_equal(counted("n[1-2],localhost", unnamed, named, false), MIB);
	assert_int_equal(counted("n[1-2]", unnamed, named, true), 0);
	assert_int_equal(counted("n[1-2]", unnamed, unnamed, true), MIB);
	assert_int_equal(counted("n[1-2]", unnamed, unnamed, false), 0);
	assert_int_equal(counted("n[1-2]", named, unnamed, true), 0);
}

/* In a network of its own, whose loopback interface has all of 10/8. */
static bool enter_network(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { inet_addr("10.0.0.1") } };
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	if (unshare(CLONE_NEWNET) && unshare(CLONE_NEWUSER | CLONE_NEWNET))
		return false;

	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	assert_int_equal(ioctl(fd, SIOCSIFFLAGS, &request), 0);
	memcpy(&request.ifr_addr, &address, sizeof(address));
	assert_int_equal(ioctl(fd, SIOCSIFADDR, &request), 0);
	return close(fd) == 0;
}

/* A connection from 10.0.0.1 to that address. Returns the caller's end, and sets the other. */
static int call(const char *host, int *accepted)
{
	struct sockaddr_in to = { .sin_family = AF_INET, .sin_addr = { inet_addr(host) } };
	struct sockaddr_in from = { .sin_family = AF_INET, .sin_addr = { inet_addr("10.0.0.1") } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), caller = socket(AF_INET, SOCK_STREAM, 0);

	assert_int_equal(bind(listener, (struct sockaddr *)&to, sizeof(to)), 0);
	assert_int_equal(listen(listener, 1), 0);
	assert_int_equal(getsockname(listener, (struct sockaddr *)&to, &(socklen_t){ sizeof(to) }),
			 0);
	assert_int_equal(bind(caller, (struct sockaddr *)&from, sizeof(from)), 0);
	assert_int_equal(connect(caller, (struct sockaddr *)&to, sizeof(to)), 0);
	*accepted = accept(listener, NULL, NULL);
	close(listener);
	return caller;
}

static void pass(int from, int to, size_t size)
{
	char bytes[4096] = "";

	assert_int_equal(write(from, bytes, size), size);
	assert_int_equal(recv(to, bytes, size, MSG_WAITALL), size);
}

TEST(a_connection_that_a_descendant_held_counts_in_full_and_no_other_does)
{
	int own_peer, other_peer;
	char byte;

	if (!enter_network())
		skip();

	struct tcp_tally *tally = tcp_start(ARENA, getpid());
	int own = call("10.0.0.2", &own_peer);
	pid_t holder = fork();
	if (holder == 0)
		_exit(close(own_peer) || write(own, "", 1) != 1 || read(own, &byte, 1) != 1);
	assert_int_equal(read(own_peer, &byte, 1), 1);

	int other = call("10.0.0.3", &other_peer);
	tcp_look(tally);
	tcp_look(tally);
	assert_int_equal(write(own_peer, "", 1), 1);
	assert_int_equal(waitpid(holder, NULL, 0), holder);
	pass(own, own_peer, 4000);
	pass(own_peer, own, 3000);
	pass(other, other_peer, 2000);
	if (tally->closings >= 0)
		assert_false(close(own_peer) || close(own) || close(other) || close(other_peer));
	tcp_finish(tally);
	assert_int_equal(tally->peers.count, 1);
	assert_in_range(tally->peers.at[0].bytes[SENT], 4001, 4003);
	assert_in_range(tally->peers.at[0].bytes[RECEIVED], 3001, 3003);
}

TEST(a_silent_name_server_holds_a_steps_end_for_seconds_only)
{
	struct observation sent = { .links.count = 1 };
	struct link_events link = { .went_down = true };
	double started = clock_now();
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(write(ends[1], "", 1), 1);
	assert_int_equal(write(ends[1], &sent, sizeof(sent)), sizeof(sent));
	assert_int_equal(write(ends[1], &link, sizeof(link)), sizeof(link));

	pid_t silent = fork();
	if (silent == 0)
		_exit(pause());

	struct observation seen = watch_finish(
		ARENA, &(struct watcher){ .child = { silent, ends[0] }, .read_seconds = 30 },
		false);
	int status;
	assert_true(clock_now() - started < 15);
	assert_true(waitpid(silent, &status, 0) == silent && WIFSIGNALED(status));
	assert_true(seen.links.count == 1 && seen.links.at[0].went_down);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(tcp_must_be_bulk_either_way_and_far_more_than_rdma),
		RUN(the_advice_fits_the_step),
		RUN(only_this_nodes_own_link_or_card_puts_the_fault_here),
		RUN(a_step_that_fails_by_itself_is_told_nothing),
		RUN(the_last_node_is_found_in_every_part_of_a_job),
		RUN(a_nodes_other_names_have_its_own_as_a_part),
		RUN(the_sockets_below_a_process_are_its_descendants_and_not_its_own),
		RUN(a_peer_is_a_node_by_its_name_or_where_none_has_one_by_its_manner),
		RUN(a_connection_that_a_descendant_held_counts_in_full_and_no_other_does),
		RUN(a_jobs_open_files_cost_the_search_no_memory),
		RUN(a_silent_name_server_holds_a_steps_end_for_seconds_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
