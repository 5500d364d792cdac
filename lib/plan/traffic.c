/* SPDX-License-Identifier: MIT */
#include "lib/plan/traffic.h"

#include <inttypes.h>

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

static const char *const qualifiers[] = { "", "about ", "at least ", "at least " };

struct amount {
	uint64_t count; /* of bytes, or of a strain */
	enum accuracy accuracy;
};

struct flow {
	const struct meter *meter, *last; /* the last is NULL if it was not read again */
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
	sum->count += smaller(part.count, UINT64_MAX - 1 - sum->count);
	sum->accuracy = part.accuracy > sum->accuracy ? part.accuracy : sum->accuracy;
}

/* InfiniBand's counters stick at their maximum, an interface's wrap, and either may be reset. */
static struct amount rise(const struct meter *meter, uint64_t before, uint64_t after)
{
	bool is_port = meter->network == NETWORK_RDMA;
	struct amount risen = { after - before, EXACT };

	if (before == NO_COUNT || after == NO_COUNT)
		return (struct amount){ 0, UNMEASURED };
	if (is_port && after == UINT32_MAX && before <= after)
		risen.accuracy = before == after ? UNMEASURED : AT_LEAST;
	else if (after < before && !is_port && before > INT32_MAX && before <= UINT32_MAX)
		risen = (struct amount){ (uint32_t)risen.count, ABOUT };
	else if (after < before && before <= INT64_MAX)
		risen = (struct amount){ after, AT_LEAST };
	risen.count = smaller(risen.count, INT64_MAX / meter->unit) * meter->unit;
	return risen;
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
				inner->amount.count =
					smaller(inner->amount.count, outer->amount.count);
			outer->amount.count -= smaller(inner->amount.count, outer->amount.count);
		}
		if (inner->meter->network == NETWORK_RDMA && *inner->meter->shares &&
		    inner->amount.count)
			add(&inner->amount, (struct amount){ 0, ABOUT });
	}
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
			flow.last = last;
			flow.amount = rise(first, first->counts[SENT], last->counts[SENT]);
			add(&flow.amount,
			    rise(first, first->counts[RECEIVED], last->counts[RECEIVED]));
		}
		PUSH(arena, &flows, flow);
	}
	count_once(&flows);
	return flows;
}

static const char *format_amount(struct arena *arena, struct amount amount)
{
	if (amount.accuracy == UNMEASURED && !amount.count)
		return "unknown";
	return text_format(arena, "%s%s", qualifiers[amount.accuracy],
			   number_format_size(arena, amount.count));
}

static uint64_t bytes_over_rdma(const struct flows *flows)
{
	struct amount total = { 0, flows->count ? EXACT : UNMEASURED };

	FOR_EACH (flow, flows)
		if (flow->meter->network == NETWORK_RDMA)
			add(&total, flow->amount);
	return total.accuracy < AT_LEAST ? total.count : NO_COUNT;
}

uint64_t traffic_over_rdma(struct arena *arena, const struct meters *before,
			   const struct meters *after)
{
	struct flows flows = flows_between(arena, before, after);

	return bytes_over_rdma(&flows);
}

const char *traffic_report(struct arena *arena, const struct meters *before,
			   const struct meters *after, const char *remedy,
			   struct findings *findings)
{
	struct flows flows = flows_between(arena, before, after);
	struct amount totals[] = { [NETWORK_ETHERNET] = { 0 } };
	struct text ports = { 0 };

	FOR_EACH (flow, &flows) {
		add(&totals[flow->meter->network], flow->amount);
		if (flow->meter->network == NETWORK_RDMA)
			text_add(arena, &ports, "%s%s %s", ports.length ? ", " : "",
				 flow->meter->name, format_amount(arena, flow->amount));
	}

	struct amount infiniband = totals[NETWORK_RDMA], ethernet = totals[NETWORK_ETHERNET];
	add(&infiniband, totals[NETWORK_IPOIB]);
	if (remedy && totals[NETWORK_RDMA].accuracy < AT_LEAST && ethernet.count >= BULK_BYTES &&
	    ethernet.count > infiniband.count)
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

/* A counter that fell was reset or has wrapped, so its rise is not known. */
static struct amount strain_of(const struct flow *flow, enum strain strain)
{
#define AS_ROW(kind, directory, file, maximum) { STRAIN_##kind, maximum },
	static const struct {
		enum strain strain;
		uint64_t maximum;
	} counters[] = { STRAIN_TABLE(AS_ROW) };
	struct amount sum = { 0 };
	bool has_counter = false;

	for (int i = 0; flow->last && i < STRAIN_COUNTERS; i++) {
		uint64_t before = flow->meter->strain[i], after = flow->last->strain[i];

		if (counters[i].strain != strain ||
		    (strain == STRAIN_RETRIES && before == NO_COUNT && after == NO_COUNT))
			continue;
		has_counter = true;
		if (after == NO_COUNT || after < before)
			add(&sum, (struct amount){ 0, UNMEASURED });
		else
			add(&sum,
			    (struct amount){ after - before,
					     after == counters[i].maximum ? AT_LEAST : EXACT });
	}
	return has_counter ? sum : (struct amount){ 0, UNMEASURED };
}

/* "3 on mlx5_0:1, unknown on mlx5_2:1". Ports at 0 are left out, to keep the line short. */
static const char *format_strain(struct arena *arena, const struct flows *rails, enum strain strain)
{
	struct text text = { 0 };
	size_t unknown = 0;

	FOR_EACH (rail, rails) {
		struct amount sum = strain_of(rail, strain);
		const char *comma = text.length ? ", " : "";

		if (sum.count) {
			text_add(arena, &text, "%s%s%" PRIu64 "%s on %s", comma,
				 qualifiers[sum.accuracy], sum.count,
				 strain == STRAIN_WAITING ? " ticks" : "", rail->meter->name);
		} else if (sum.accuracy != EXACT) {
			text_add(arena, &text, "%sunknown on %s", comma, rail->meter->name);
			unknown++;
		}
	}
	return unknown == rails->count ? "unknown" : text.length ? text.at : "none";
}

static const char *format_shares(struct arena *arena, const struct flows *rails, uint64_t total)
{
	struct text text = { 0 };

	if (total == NO_COUNT || !total)
		return total ? "unknown" : "none";
	FOR_EACH (rail, rails)
		text_add(arena, &text, "%s%.0f%% on %s", text.length ? ", " : "",
			 100 * (double)rail->amount.count / (double)total, rail->meter->name);
	return text.at;
}

const char *traffic_rails(struct arena *arena, const struct meters *before,
			  const struct meters *after)
{
	struct flows flows = flows_between(arena, before, after), rails = { 0 };

	FOR_EACH (flow, &flows)
		if (flow->meter->network == NETWORK_RDMA)
			PUSH(arena, &rails, *flow);
	if (!rails.count)
		return NULL;
	return text_printable(arena,
			      text_format(arena, "shares: %s; errors: %s; retries: %s; waiting: %s",
					  format_shares(arena, &rails, bytes_over_rdma(&rails)),
					  format_strain(arena, &rails, STRAIN_ERRORS),
					  format_strain(arena, &rails, STRAIN_RETRIES),
					  format_strain(arena, &rails, STRAIN_WAITING)));
}
