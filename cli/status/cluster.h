/* SPDX-License-Identifier: MIT */
/* The cluster as slurm-ib status sees it. Nothing here calls Slurm or prints. */
#pragma once

#include "lib/health/situation.h"

/* From the best to the worst. */
enum health {
	HEALTH_OK,
	HEALTH_UNKNOWN,
	HEALTH_WARNING,
	HEALTH_CRITICAL,
};

/* Its id is text, since a later release may know more. */
struct member_finding {
	const char *id, *subject;
	enum severity severity;
	const char *message; /* NULL for one from a comment */
};

/* A node of the cluster. Its texts are untrusted, and NULL where they are not known. */
struct member {
	/* What the controller says. */
	const char *name;
	const char *hardware; /* CPUs, GRES and features: equal among like nodes */
	struct slurm_node slurm;
	bool in_partition, powered_down, unresponsive;
	bool listed_twice;
	bool may_be_pasted; /* it follows a record with somebody's text, and may be part of that */

	/* What we make of that. */
	enum health health;
	const char *why_unknown;
	bool stale; /* no health check runs there now */
	struct {
		ARRAY_OF(struct member_finding);
	} findings;
	int more_findings;
	const char *cable; /* of the first finding's port */
	struct faulty_ports ports;
	const char *shape, *expected_shape, *firmware, *leaves;
	bool shape_accepted; /* by check --forget */
	enum wait waits;     /* for nothing, unless we hold it */
	enum repeat repeat;
	bool has_note, capped, reporting;
	size_t group; /* of the nodes that share their leaves, from 1; 0 if none is known */
};

struct members {
	ARRAY_OF(struct member *);
};

/* From the output of "scontrol show nodes", in the order of host lists. */
struct members members_parse(struct arena *arena, const char *output);
/* Their names as one host list. They must be in that order. */
const char *members_fold(struct arena *arena, const struct members *members);

/* Judges each node by its comment and reason, and then beside the others. */
void cluster_judge(struct arena *arena, const struct members *all, int64_t now);
/* The value for RDMANodes, if some nodes have InfiniBand and all others are known to have none. */
const char *cluster_rdma_nodes(struct arena *arena, const struct members *all);

/* The parts of cluster_judge, in its order. */
void member_judge(struct arena *arena, struct member *member, int64_t now);
/* A part of member_judge. The reason's finding is added if it is newer than the comment. */
void member_list_ports(struct arena *arena, struct member *member, const struct comment *comment,
		       const struct reason *reason, bool reason_is_newer);
void leaves_group(struct arena *arena, const struct members *all);
void peers_compare(struct arena *arena, const struct members *all);

/* Somebody's text, cut to a length that suits a table. NULL stays NULL. */
const char *clipped(struct arena *arena, const char *text);

/* We hold it, though it is healthy. */
bool member_is_healed(const struct member *member);
/* As an exit status. */
enum severity member_severity(const struct member *member);
const char *health_name(enum health health);

/* A comment's leaves in their order, less those that are not known. */
struct strings leaves_parse(struct arena *arena, const char *leaves);
/* Whether they are the usual leaves, or some of them, in another order. */
bool leaves_are_crossed(const struct strings *leaves, const struct strings *usual);
