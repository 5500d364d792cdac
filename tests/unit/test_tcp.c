/* SPDX-License-Identifier: MIT */
/* Whose sockets and peers count as a step's TCP. */
#include <arpa/inet.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/read/watcher.h"
#include "probe/tcp/diag.h"
#include "probe/tcp/owners.h"
#include "probe/tcp/peers.h"
#include "tests/unit/unit.h"

#define MIB (UINT64_C(1) << 20)
#define TASK(pid) (&(struct numbers){ .at = &(int){ pid }, .count = 1 })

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

TEST(a_tasks_sockets_are_its_own_and_its_descendants)
{
	int ends[2];
	char byte;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);

	pid_t child = fork();
	if (child == 0)
		_exit((int)read(ends[0], &byte, 1));

	struct stat status;
	assert_int_equal(fstat(ends[0], &status), 0);
	close(ends[0]);

	struct inodes held = sockets_of(ARENA, TASK(getpid())),
		      own = sockets_of(ARENA, TASK(child));
	assert_int_equal(write(ends[1], "", 1), 1);
	assert_int_equal(waitpid(child, NULL, 0), child);
	assert_true(sockets_have(&held, status.st_ino) && sockets_have(&own, status.st_ino));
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
	sockets_of(ARENA, TASK(getpid()));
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

TEST(a_closed_socket_that_lingers_without_its_counts_is_not_listed)
{
	struct socket_reports open = { 0 };
	int accepted;

	if (!enter_network())
		skip();

	int caller = call("10.0.0.2", &accepted);
	struct pollfd closings = { .fd = diag_subscribe(), .events = POLLIN };
	if (closings.fd < 0)
		skip();
	pass(caller, accepted, 100);
	close(caller);
	/* From then on the kernel has only a stub of it, until the other end closes too. */
	assert_int_equal(poll(&closings, 1, 60000), 1);
	diag_list(ARENA, &open);
	close(closings.fd);
	close(accepted);
	assert_int_equal(open.count, 1);
	assert_true(open.at[0].connection.peer.bytes[RECEIVED] >= 100);
}

TEST(a_connection_that_a_task_held_counts_in_full_and_no_other_does)
{
	int own_peer, other_peer;
	char byte;

	if (!enter_network())
		skip();

	int own = call("10.0.0.2", &own_peer);
	pid_t holder = fork();
	if (holder == 0)
		_exit(close(own_peer) || write(own, "", 1) != 1 || read(own, &byte, 1) != 1);
	assert_int_equal(read(own_peer, &byte, 1), 1);

	struct tcp_tally *tally = tcp_start(ARENA, TASK(holder));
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
	tcp_finish(tally, 0);
	assert_int_equal(tally->peers.count, 1);
	assert_in_range(tally->peers.at[0].bytes[SENT], 4001, 4003);
	assert_in_range(tally->peers.at[0].bytes[RECEIVED], 3001, 3003);
}

TEST(a_silent_name_server_holds_a_steps_end_for_seconds_only)
{
	const char *script = "printf '" PROBE_ANSWER_START
			     "done part=before\nlink went_down=1\ndone part=after\n'; sleep 600";
	struct watcher watcher = { .process.root = sysroot_at(ARENA, NULL), .read_seconds = 300 };
	struct child *child = &watcher.process.child;

	assert_int_equal(
		child_start_helper((const char *[]){ "/bin/sh", "-c", script, NULL }, child), 0);

	double started = clock_now();
	struct observation seen = watcher_finish(&watcher);
	assert_true(clock_now() - started < 150);
	assert_int_equal(child_wait(child, clock_now() + 60), SIGKILL);
	assert_true(seen.links.count == 1 && seen.links.at[0].went_down && !seen.is_late);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_nodes_other_names_have_its_own_as_a_part),
		RUN(a_tasks_sockets_are_its_own_and_its_descendants),
		RUN(a_jobs_open_files_cost_the_search_no_memory),
		RUN(a_peer_is_a_node_by_its_name_or_where_none_has_one_by_its_manner),
		RUN(a_closed_socket_that_lingers_without_its_counts_is_not_listed),
		RUN(a_connection_that_a_task_held_counts_in_full_and_no_other_does),
		RUN(a_silent_name_server_holds_a_steps_end_for_seconds_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
