/* SPDX-License-Identifier: MIT */
#include "cli/ping/verdict.h"

#include <sys/param.h>

#include "cli/ping/figures.h"
#include "cli/ping/lanes.h"
#include "cli/ping/ports.h"

enum {
	PAIRS_FOR_A_MEDIAN = 3,
	PAIRS_NAMED = 3
};

/* A pair has one fault: the first of these that fits. */
enum fault {
	NO_ANSWER,
	BAD_DATA,
	TOOK_TCP,
	UNDER_MINIMUM,
	UNDER_THE_REST,
	NO_FAULT,
};

static const struct {
	enum finding_id id;
	enum severity severity;
	const char *seen, *remedy;
} faults[] = {
	[NO_ANSWER] = { FINDING_PEER_UNREACHABLE, SEVERITY_CRITICAL, "got no answer",
			"run slurm-ib check there, and see that both ends are on one fabric" },
	[BAD_DATA] = { FINDING_DATA_DAMAGED, SEVERITY_CRITICAL, "received damaged data",
		       "drain the node, and test its memory and its card" },
	[TOOK_TCP] = { FINDING_TCP_USED, SEVERITY_CRITICAL, "used TCP, not RDMA",
		       "add --ib-devices=auto to srun, or run slurm-ib doctor there" },
	[UNDER_MINIMUM] = { FINDING_BANDWIDTH_LOW, SEVERITY_CRITICAL,
			    "stayed under --min-bandwidth",
			    "see the rate and PCIe link in slurm-ib ports; tasks on a port share "
			    "it" },
	[UNDER_THE_REST] = { FINDING_NODE_SLOW, SEVERITY_WARNING,
			     "had under half the median bandwidth",
			     "see the rate and PCIe link in slurm-ib ports, and what else runs "
			     "there" },
};

struct ping_analysis {
	struct arena *arena;
	const struct pass *pass;
	struct findings *findings;
	double min_gbps;
	double usual_pair, usual_best; /* medians in Gb/s, or 0 */
	float *best;		       /* by node: see best_of_nodes */
	bool one_node;
};

static const char *remedy_for(const struct ping_analysis *analysis, enum fault fault)
{
	return fault == TOOK_TCP && analysis->pass->has_devices_option ? "run slurm-ib doctor there"
								       : faults[fault].remedy;
}

/* One node's record, for one fault. */
struct tally {
	int pairs, faulty;
	const struct pair *blamed_for;
	const char *name;
};

/* In a small step a slow node is in most pairs, so their median alone would hide it. */
static void find_the_usual(struct ping_analysis *analysis)
{
	struct spread pairs = spread_of_pairs(analysis->arena, &analysis->pass->pairs, false);
	struct values best = { 0 };

	analysis->best = best_of_nodes(analysis->arena, analysis->pass);
	for (int node = 0; node < analysis->pass->size; node++)
		if (analysis->best[node] > 0)
			PUSH(analysis->arena, &best, analysis->best[node]);
	analysis->usual_best = spread_of(&best).median;
	analysis->usual_pair = pairs.count >= PAIRS_FOR_A_MEDIAN ? pairs.median : 0;
}

/* Many pairs may be far under the best, as across a tapered fabric, with no node at fault. */
static bool is_slow(const struct ping_analysis *analysis, const struct pair *pair)
{
	float weaker_end = MIN(analysis->best[pair->ends[0]->node_number],
			       analysis->best[pair->ends[1]->node_number]);

	return pair->measured.gbps < analysis->usual_pair / 2 ||
	       MAX(pair->measured.gbps, weaker_end) < analysis->usual_best / 2;
}

static enum fault fault_of(const struct ping_analysis *analysis, const struct pair *pair)
{
	if (pair->measured.outcome != ANSWERED)
		return pair->measured.outcome == DAMAGED ? BAD_DATA : NO_ANSWER;
	if (crosses(pair) && (lanes_take_tcp(pair->lanes[0]) || lanes_take_tcp(pair->lanes[1])))
		return TOOK_TCP;
	if ((crosses(pair) || analysis->one_node) && pair->measured.gbps < analysis->min_gbps)
		return UNDER_MINIMUM;
	return crosses(pair) && is_slow(analysis, pair) ? UNDER_THE_REST : NO_FAULT;
}

/* What a rank itself shows. Each step outweighs any share of pairs, which is at most 1. */
enum evidence {
	HAS_NO_RDMA = 2,
	BROKE_DOWN = 4
};

/* The share of a node's pairs that have the fault, and the rank's own evidence. */
static double suspicion(const struct member *member, const struct tally *tallies, enum fault fault)
{
	const struct tally *tally = &tallies[member->node_number];
	double share = tally->pairs ? (double)tally->faulty / tally->pairs : 0;

	if (fault == NO_ANSWER && (member->lost || *member->ports_down))
		return share + BROKE_DOWN;
	return (fault == NO_ANSWER || fault == TOOK_TCP) && !member->has_rdma ? share + HAS_NO_RDMA
									      : share;
}

/* Of the ports that the pair used, or else of all that the rank could have. */
static const char *cables_used(struct arena *arena, const struct member *member, const char *lanes)
{
	struct strings words =
		text_split(arena, *lanes ? lanes : member->cables, *lanes ? ',' : '\t');
	struct strings ports = { 0 };

	FOR_EACH (word, &words)
		PUSH(arena, &ports,
		     *lanes ? text_basename(*word) : text_slice(arena, *word, strcspn(*word, " ")));
	return cables_of(arena, member->cables, &ports, ", ");
}

static const char *describe_end(struct arena *arena, const struct pair *pair, int end)
{
	const struct member *member = pair->ends[end];
	const char *way = *pair->lanes[end] ? pair->lanes[end] : member->port;
	const char *cables = member->cables ? cables_used(arena, member, pair->lanes[end]) : "";
	struct text notes = { 0 };

	if (*way)
		text_add_item(arena, &notes, "; ", way);
	if (*cables)
		text_add_item(arena, &notes, "; ", text_format(arena, "cable from %s", cables));
	if (!member->has_rdma)
		text_add_item(arena, &notes, "; ", "its UCX has no RDMA port");
	if (end && pair->measured.outcome == UNREACHABLE)
		text_add_item(arena, &notes, "; ", "no transport joins them");
	return notes.length ? text_format(arena, "%s (%s)", member->node, notes.at) : member->node;
}

static const char *describe(struct arena *arena, const struct pair *pair, enum fault fault)
{
	return text_format(
		arena, "%s with %s%s", describe_end(arena, pair, 0), describe_end(arena, pair, 1),
		fault < UNDER_MINIMUM ? ""
				      : text_format(arena, " at %.3g Gb/s", pair->measured.gbps));
}

/* A pair clears no node if it stays within the node, or if a graver fault may hide this one. */
static struct tally *count_faults(const struct ping_analysis *analysis, enum fault fault)
{
	struct tally *tallies =
		arena_alloc(analysis->arena, (size_t)analysis->pass->size, sizeof(*tallies));

	FOR_EACH (pair, &analysis->pass->pairs) {
		bool faulty = fault_of(analysis, pair) == fault;
		int nodes = crosses(pair) ? 2 : 1;

		if (fault_of(analysis, pair) < fault || (!crosses(pair) && !faulty))
			continue;
		for (int end = 0; end < nodes; end++) {
			struct tally *tally = &tallies[pair->ends[end]->node_number];

			tally->name = pair->ends[end]->node;
			tally->pairs++;
			tally->faulty += faulty;
		}
	}
	return tallies;
}

/* Each faulty pair is laid to the end that fares worse with its other partners. */
static void blame_nodes(const struct ping_analysis *analysis, enum fault fault,
			struct tally *tallies)
{
	FOR_EACH (pair, &analysis->pass->pairs) {
		double lead = suspicion(pair->ends[0], tallies, fault) -
			      suspicion(pair->ends[1], tallies, fault);

		if (fault_of(analysis, pair) == fault && (lead != 0 || !crosses(pair)))
			tallies[pair->ends[lead < 0]->node_number].blamed_for = pair;
	}
	for (const struct tally *tally = tallies; tally < tallies + analysis->pass->size; tally++)
		if (tally->blamed_for)
			finding_add(analysis->arena, analysis->findings, faults[fault].severity,
				    faults[fault].id, tally->name,
				    "%d of its %d pairs %s, such as %s; %s", tally->faulty,
				    tally->pairs, faults[fault].seen,
				    describe(analysis->arena, tally->blamed_for, fault),
				    remedy_for(analysis, fault));
}

/* Where neither end is worse, it may be a link between them, or every node: one finding for all. */
static void blame_the_rest(const struct ping_analysis *analysis, enum fault fault,
			   const struct tally *tallies)
{
	const struct pair *first = NULL;
	struct strings names = { 0 };
	int count = 0;

	FOR_EACH (pair, &analysis->pass->pairs) {
		if (fault_of(analysis, pair) != fault ||
		    tallies[pair->ends[0]->node_number].blamed_for ||
		    tallies[pair->ends[1]->node_number].blamed_for)
			continue;

		const char *name = text_format(analysis->arena, "%s+%s", pair->ends[0]->node,
					       pair->ends[1]->node);
		if (names.count <= PAIRS_NAMED && !strings_have(&names, name))
			PUSH(analysis->arena, &names, name);
		first = count++ ? first : pair;
	}
	if (first)
		finding_add(analysis->arena, analysis->findings, faults[fault].severity,
			    faults[fault].id,
			    names.count > PAIRS_NAMED ? "fabric"
						      : text_join(analysis->arena, &names, ","),
			    "%d of %zu pairs %s, such as %s; %s", count,
			    analysis->pass->pairs.count, faults[fault].seen,
			    describe(analysis->arena, first, fault), remedy_for(analysis, fault));
}

/* Many ranks of a node, and many passes, would say the same. */
static void tell_once(const struct ping_analysis *analysis, enum severity severity,
		      enum finding_id id, const char *node, const char *message)
{
	const char *subject = text_printable(analysis->arena, node);
	const char *printable = text_printable(analysis->arena, message);

	FOR_EACH (told, analysis->findings)
		if (text_is(told->subject, subject) && text_is(told->message, printable))
			return;
	finding_add(analysis->arena, analysis->findings, severity, id, node, "%s", message);
}

/*
 * A dead node can hold up Slurm's PMIx on others, and so lose their logs too. Where a partner saw
 * a lost rank fall silent, only such ranks are named.
 */
static void judge_losses(const struct ping_analysis *analysis)
{
	const struct pass *pass = analysis->pass;
	bool *fell_silent = arena_alloc(analysis->arena, (size_t)pass->size, sizeof(bool));
	bool any_fell_silent = false;
	int others = 0;

	FOR_EACH (pair, &pass->pairs)
		if (pair->ends[1]->lost && pair->measured.outcome == SILENT)
			any_fell_silent = fell_silent[pair->ranks[1]] = true;
	for (int rank = 0; rank < pass->size; rank++) {
		if (!pass->members[rank].lost)
			continue;
		if (any_fell_silent && !fell_silent[rank])
			others++;
		else if (!findings_find(analysis->findings, SEVERITY_CRITICAL, FINDING_RANK_LOST,
					text_printable(analysis->arena, pass->members[rank].node)))
			finding_add(analysis->arena, analysis->findings, SEVERITY_CRITICAL,
				    FINDING_RANK_LOST, pass->members[rank].node,
				    "rank %d did not report: it died, hangs, or needs a "
				    "longer --timeout; see slurmd's log there",
				    rank);
	}
	if (others)
		finding_add(analysis->arena, analysis->findings, SEVERITY_WARNING,
			    FINDING_RANK_LOST, "step",
			    "%d more did not report, maybe since Slurm waited for the lost node; "
			    "run ping again without it",
			    others);
}

static void judge_member(const struct ping_analysis *analysis, int rank, int largest_pool)
{
	const struct member *member = &analysis->pass->members[rank];
	struct arena *arena = analysis->arena;

	if (*member->start_problem)
		tell_once(analysis, SEVERITY_CRITICAL, FINDING_UCX_FAILED, member->node,
			  text_format(arena, "UCX did not start%s%s: %s; run slurm-ib doctor there",
				      *member->port ? " on " : "", member->port,
				      member->start_problem));
	if (*member->ports_down)
		tell_once(analysis, SEVERITY_CRITICAL, FINDING_PORT_DOWN, member->node,
			  text_format(arena,
				      "%s went down during the run; check its cable and switch",
				      member->ports_down));
	if (member->pool_size && member->pool_size < largest_pool)
		tell_once(analysis, SEVERITY_WARNING, FINDING_PORTS_DIFFER, member->node,
			  text_format(arena,
				      "its pool has %d ports and another node's %d, so ports of "
				      "different rails may be paired; run slurm-ib ports there",
				      member->pool_size, largest_pool));
}

/* What UCX prints is no stable interface, and without it TCP would pass. */
static void judge_lanes(const struct ping_analysis *analysis)
{
	FOR_EACH (pair, &analysis->pass->pairs)
		if (answered_across(pair) && !*pair->lanes[0] && !*pair->lanes[1]) {
			tell_once(analysis, SEVERITY_WARNING, FINDING_LANES_UNKNOWN, "step",
				  "UCX did not say which transport a pair used, so it may be TCP; "
				  "see the bytes with srun --ib-report");
			return;
		}
}

void verdict_judge(struct arena *arena, const struct pass *pass, double min_gbps,
		   struct findings *findings)
{
	struct ping_analysis analysis = { .arena = arena,
					  .pass = pass,
					  .findings = findings,
					  .min_gbps = min_gbps,
					  .one_node = true };
	int largest_pool = 0;

	find_the_usual(&analysis);
	for (int rank = 0; rank < pass->size; rank++) {
		if (pass->members[rank].pool_size > largest_pool)
			largest_pool = pass->members[rank].pool_size;
		analysis.one_node &=
			pass->members[rank].node_number == pass->members[0].node_number;
	}
	judge_losses(&analysis);
	for (int rank = 0; rank < pass->size; rank++)
		judge_member(&analysis, rank, largest_pool);
	for (enum fault fault = 0; fault < NO_FAULT; fault++) {
		struct tally *tallies = count_faults(&analysis, fault);

		blame_nodes(&analysis, fault, tallies);
		blame_the_rest(&analysis, fault, tallies);
	}
	judge_lanes(&analysis);
	if (analysis.one_node)
		tell_once(
			&analysis, SEVERITY_WARNING, FINDING_ONE_NODE, pass->members[0].node,
			"every rank is on this node, so nothing crossed the fabric; give srun -N2");
}

static bool is_in_every_pair(const struct pairs *pairs, const struct member *member)
{
	FOR_EACH (pair, pairs)
		if (pair->ends[0]->node_number != member->node_number &&
		    pair->ends[1]->node_number != member->node_number)
			return false;
	return true;
}

bool verdict_is_open(struct arena *arena, const struct pass *pass, double min_gbps)
{
	const struct pairs *pairs = &pass->pairs;
	struct spread spread = spread_of_pairs(arena, pairs, false);
	struct findings findings = { 0 };

	verdict_judge(arena, pass, min_gbps, &findings);
	if (findings.count || spread.least < spread.most / 2)
		return true;
	/* Such a node would set the pace of them all. */
	return pairs->count && (is_in_every_pair(pairs, pairs->at->ends[0]) ||
				is_in_every_pair(pairs, pairs->at->ends[1]));
}

static float link_rate(const struct pair *pair)
{
	return MIN(pair->ends[0]->rate, pair->ends[1]->rate);
}

void verdict_compare_ports(struct arena *arena, const struct passes *passes,
			   struct findings *findings)
{
	struct pairs fastest = { 0 };

	FOR_EACH (pass, passes) {
		const struct pair *best = NULL;

		FOR_EACH (pair, &pass->pairs)
			if (answered_across(pair) &&
			    (!best || pair->measured.gbps > best->measured.gbps))
				best = pair;
		if (best)
			PUSH(arena, &fastest, *best);
	}
	FOR_EACH (pair, &fastest) {
		struct values alike = { 0 };

		FOR_EACH (other, &fastest)
			if (link_rate(other) == link_rate(pair))
				PUSH(arena, &alike, other->measured.gbps);

		double usual = spread_of(&alike).median;
		if (pair->measured.gbps < usual / PORT_SLOWER_BY)
			finding_add(arena, findings, SEVERITY_WARNING, FINDING_PORT_SLOW,
				    pair->ends[0]->port,
				    "its best pair was %s, where ports of its rate have %.3g; %s",
				    describe(arena, pair, UNDER_THE_REST), usual,
				    faults[UNDER_THE_REST].remedy);
	}
}
