/* SPDX-License-Identifier: MIT */
#include "lib/plan/traffic.h"

/* Less than this is Slurm's own chatter, and MPI starting up. */
enum {
	BULK_BYTES = 1 << 20
};

/* From best to worst. */
enum accuracy {
	EXACT,
	ABOUT,
	AT_LEAST,
	UNMEASURED,
};

struct amount {
	uint64_t bytes;
	enum accuracy accuracy;
};

struct flow {
	const struct meter *meter;
	struct amount amount;
};

struct flows {
	ARRAY_OF(struct flow);
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void add(struct amount *sum, struct amount part)
{
	sum->bytes += smaller(part.bytes, UINT64_MAX - 1 - sum->bytes);
	sum->accuracy = part.accuracy > sum->accuracy ? part.accuracy : sum->accuracy;
}

/* InfiniBand's counters stick at their maximum, an interface's wrap, and either may be reset. */
static struct amount rise(const struct meter *meter, uint64_t before, uint64_t after)
{
	bool is_port = meter->network == NETWORK_RDMA;
	struct amount counts = { after - before, EXACT };

	if (before == NO_COUNT || after == NO_COUNT)
		return (struct amount){ 0, UNMEASURED };
	if (is_port && after == UINT32_MAX && before <= after)
		counts.accuracy = before == after ? UNMEASURED : AT_LEAST;
	else if (after < before && !is_port && before > INT32_MAX && before <= UINT32_MAX)
		counts = (struct amount){ (uint32_t)counts.bytes, ABOUT };
	else if (after < before && before <= INT64_MAX)
		counts = (struct amount){ after, AT_LEAST };
	counts.bytes = smaller(counts.bytes, INT64_MAX / meter->unit) * meter->unit;
	return counts;
}

static struct flows flows_between(struct arena *arena, const struct meters *before,
				  const struct meters *after)
{
	struct flows flows = { 0 };

	FOR_EACH (first, before) {
		struct flow flow = { .meter = first, .amount.accuracy = UNMEASURED };

		FOR_EACH (last, after) {
			if (!text_is(first->name, last->name))
				continue;
			flow.amount = rise(first, first->counts[SENT], last->counts[SENT]);
			add(&flow.amount,
			    rise(first, first->counts[RECEIVED], last->counts[RECEIVED]));
		}
		PUSH(arena, &flows, flow);
	}
	return flows;
}

/* A port counts its IPoIB too, and an interface the Soft-RoCE that runs on it. */
static void count_once(struct flows *flows)
{
	FOR_EACH (inner, flows) {
		FOR_EACH (outer, flows) {
			if (!text_is(inner->meter->shares, outer->meter->name) ||
			    outer->amount.accuracy == UNMEASURED)
				continue;
			if (inner->meter->network == NETWORK_RDMA)
				inner->amount.bytes =
					smaller(inner->amount.bytes, outer->amount.bytes);
			outer->amount.bytes -= smaller(inner->amount.bytes, outer->amount.bytes);
		}
		if (inner->meter->network == NETWORK_RDMA && *inner->meter->shares &&
		    inner->amount.bytes)
			add(&inner->amount, (struct amount){ 0, ABOUT });
	}
}

static const char *format_amount(struct arena *arena, struct amount amount)
{
	static const char *const qualifiers[] = { "", "about ", "at least ", "at least " };

	if (amount.accuracy == UNMEASURED && !amount.bytes)
		return "unknown";
	return text_format(arena, "%s%s", qualifiers[amount.accuracy],
			   number_format_size(arena, amount.bytes));
}

uint64_t traffic_over_rdma(struct arena *arena, const struct meters *before,
			   const struct meters *after)
{
	struct flows flows = flows_between(arena, before, after);
	struct amount total = { 0, flows.count ? EXACT : UNMEASURED };

	count_once(&flows);
	FOR_EACH (flow, &flows)
		if (flow->meter->network == NETWORK_RDMA)
			add(&total, flow->amount);
	return total.accuracy < AT_LEAST ? total.bytes : NO_COUNT;
}

const char *traffic_report(struct arena *arena, const struct meters *before,
			   const struct meters *after, const char *remedy,
			   struct findings *findings)
{
	struct flows flows = flows_between(arena, before, after);
	struct amount totals[] = { [NETWORK_ETHERNET] = { 0 } };
	struct text ports = { 0 };

	count_once(&flows);
	FOR_EACH (flow, &flows) {
		add(&totals[flow->meter->network], flow->amount);
		if (flow->meter->network == NETWORK_RDMA)
			text_add(arena, &ports, "%s%s %s", ports.length ? ", " : "",
				 flow->meter->name, format_amount(arena, flow->amount));
	}

	struct amount infiniband = totals[NETWORK_RDMA], ethernet = totals[NETWORK_ETHERNET];
	add(&infiniband, totals[NETWORK_IPOIB]);
	if (remedy && totals[NETWORK_RDMA].accuracy < AT_LEAST && ethernet.bytes >= BULK_BYTES &&
	    ethernet.bytes > infiniband.bytes)
		finding_add(arena, findings, SEVERITY_WARNING, FINDING_TRAFFIC_ON_ETHERNET, "node",
			    "this node moved %s over Ethernet, and only %s over RDMA and IPoIB; if "
			    "that was the job's, %s",
			    format_amount(arena, ethernet), format_amount(arena, infiniband),
			    remedy);
	return text_printable(
		arena,
		text_format(arena,
			    "RDMA %s; IPoIB %s; Ethernet %s (the whole node's counters, in + out)",
			    ports.length ? ports.at : "none",
			    format_amount(arena, totals[NETWORK_IPOIB]),
			    format_amount(arena, ethernet)));
}
