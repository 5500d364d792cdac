/* SPDX-License-Identifier: MIT */
#include "cli/ping/lanes.h"

/* The first word with a slash in it, or NULL. */
static const char *find_lane(const struct strings *words)
{
	FOR_EACH (word, words)
		if (strchr(*word, '/'))
			return *word;
	return NULL;
}

/* The other lanes only set up and watch the connection. */
static bool carries_data(const struct strings *words)
{
	FOR_EACH (word, words)
		if (text_after(*word, "rma_bw#") || text_after(*word, "am_bw#") ||
		    text_is(*word, "am"))
			return true;
	return false;
}

/* "#  lane[0]:  2:rc_mlx5/mlx5_0:1.0 md[4]  -> md[4]/ib/sysdev[255] rma_bw#0 am am_bw#0" */
const char *lanes_of_endpoint(struct arena *arena, const char *info)
{
	struct strings lines = text_split(arena, info, '\n'), lanes = { 0 };

	FOR_EACH (line, &lines) {
		struct strings words = text_split(arena, *line, ' ');
		const char *lane = find_lane(&words);

		if (!strstr(*line, " lane[") || !lane || !carries_data(&words))
			continue;
		lane += strspn(lane, "0123456789");
		lane += *lane == ':';

		const char *path = strrchr(lane, '.');
		lane = path ? text_slice(arena, lane, (size_t)(path - lane)) : lane;
		if (!strings_have(&lanes, lane))
			PUSH(arena, &lanes, lane);
	}
	return text_join(arena, &lanes, ",");
}

/* "#  resource 3  :  md 4  dev 2  flags -- rc_mlx5/mlx5_0:1"; an "a" marks it as for wire-up. */
struct strings lanes_rdma_ports(struct arena *arena, const char *info)
{
	struct strings lines = text_split(arena, info, '\n'), ports = { 0 };

	FOR_EACH (line, &lines) {
		struct strings words = text_split(arena, *line, ' ');
		const char *lane = find_lane(&words);
		const char *port = lane ? lane_rdma_port(lane) : NULL;

		if (port && strings_have(&words, "resource") && !strstr(*line, "flags a") &&
		    !strings_have(&ports, port))
			PUSH(arena, &ports, port);
	}
	return ports;
}

const char *lane_rdma_port(const char *lane)
{
	static const char *const rdma[] = { "rc_verbs/", "rc_mlx5/", "dc_mlx5/",
					    "ud_verbs/", "ud_mlx5/", "srd/" };

	for (size_t i = 0; i < LENGTH(rdma); i++)
		if (text_after(lane, rdma[i]))
			return text_after(lane, rdma[i]);
	return NULL;
}

bool lanes_take_tcp(const char *lanes)
{
	return text_after(lanes, "tcp/") || strstr(lanes, ",tcp/");
}
