/* SPDX-License-Identifier: MIT */
/* The quality of one candidate's link. */
#include <fnmatch.h>
#include <inttypes.h>

#include "lib/health/rules.h"

enum {
	FLAPS_AN_HOUR = 3,
	FLAPS_A_DAY = 5
};

static void judge_active(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->config;
	bool firmware_fits = !config->firmware.count || !*port->firmware;

	if (port->rate > 0 && port->rate < config->min_rate)
		REPORT(SEVERITY_CRITICAL, FINDING_RATE_LOW,
		       "%g Gb/s, expected %g (MinRate); reseat or replace the cable, and check the "
		       "switch port",
		       port->rate, config->min_rate);
	if (port->has_pkey == NO)
		REPORT(SEVERITY_CRITICAL, FINDING_PKEY_MISSING,
		       "its table lacks the partition key 0x%04x; add GUID 0x%016" PRIx64
		       " to that partition in the subnet manager",
		       (unsigned)config->pkey, port->guid);
	if (*port->open_problem)
		REPORT(port->opens == NO ? SEVERITY_CRITICAL : SEVERITY_INFO,
		       FINDING_VERBS_UNUSABLE, "ACTIVE, but %s%s",
		       port->opens == NO ? "" : "not tried, as ", port->open_problem);

	FOR_EACH (version, &config->firmware)
		firmware_fits |= fnmatch(*version, port->firmware, 0) == 0;
	if (!firmware_fits)
		REPORT(SEVERITY_WARNING, FINDING_FIRMWARE_DIFFERS,
		       "firmware %s, expected %s; update it, or add it to Firmware", port->firmware,
		       text_join(judge->arena, &config->firmware, " or "));
}

/* The most in a minute, within the last hour. */
static double peak(const struct port_history *past, enum counter counter, int64_t now)
{
	double most = 0;

	FOR_EACH (rise, &past->rises) {
		int64_t seconds =
			rise->until - rise->since > MINUTE ? rise->until - rise->since : MINUTE;
		double rate = (double)rise->by[counter] * MINUTE / (double)seconds;

		if (rise->since >= now - HOUR && rate > most)
			most = rate;
	}
	return most;
}

static void judge_counters(const struct judge *judge, const struct port *port,
			   const struct port_history *past)
{
	int64_t now = judge->node->facts.time;
	uint64_t hourly = history_rise(past, COUNTER_LINK_DOWNED, now, HOUR);
	uint64_t daily = history_rise(past, COUNTER_LINK_DOWNED, now, DAY);
	uint64_t integrity = history_rise(past, COUNTER_INTEGRITY, now, HOUR);
	uint64_t overruns = history_rise(past, COUNTER_OVERRUN, now, HOUR);
	uint64_t symbols = history_rise(past, COUNTER_SYMBOL, now, HOUR);
	uint64_t aer = history_rise(past, COUNTER_AER, now, HOUR);
	double damaged = peak(past, COUNTER_RECEIVE, now),
	       recoveries = peak(past, COUNTER_RECOVERY, now);
	struct text stuck = { 0 };

	if (hourly >= FLAPS_AN_HOUR || daily >= FLAPS_A_DAY)
		REPORT(SEVERITY_CRITICAL, FINDING_LINK_FLAPPING,
		       "the link went down %" PRIu64 " times within %s, expected none; replace the "
		       "cable, then run slurm-ib check --forget",
		       hourly >= FLAPS_AN_HOUR ? hourly : daily,
		       hourly >= FLAPS_AN_HOUR ? "an hour" : "a day");
	if (integrity || overruns)
		REPORT(SEVERITY_CRITICAL, FINDING_LINK_ERRORS,
		       "%" PRIu64 " integrity and %" PRIu64
		       " overrun errors within an hour, expected none; replace the cable, then run "
		       "slurm-ib check --forget",
		       integrity, overruns);
	else if (symbols > SYMBOL_ERRORS_AN_HOUR)
		REPORT(SEVERITY_WARNING, FINDING_LINK_ERRORS,
		       "%" PRIu64 " symbol errors within an hour, expected at most %d; clean or "
		       "reseat the cable, then run slurm-ib check --forget",
		       symbols, SYMBOL_ERRORS_AN_HOUR);
	else if (damaged > RECEIVE_ERRORS_A_MINUTE || recoveries > RECOVERIES_A_MINUTE)
		REPORT(SEVERITY_WARNING, FINDING_LINK_ERRORS,
		       "up to %.0f receive errors and %.0f error recoveries a minute within the "
		       "hour, expected at most %d and %d; clean or reseat the cable, then run "
		       "slurm-ib check --forget",
		       damaged, recoveries, RECEIVE_ERRORS_A_MINUTE, RECOVERIES_A_MINUTE);
	if (aer)
		REPORT(SEVERITY_WARNING, FINDING_PCIE_ERRORS,
		       "%" PRIu64 " uncorrectable PCIe errors between %s and the root within an "
		       "hour; see dmesg, and reseat the card",
		       aer, port->pci.address);

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_is_saturated(port, counter))
			text_add_item(judge->arena, &stuck, ", ", counter_name(counter));
	if (stuck.length)
		REPORT(SEVERITY_INFO, FINDING_COUNTER_SATURATED,
		       "%s stuck at the maximum, so a new fault would not show; reset with "
		       "perfquery -R -C %s -P %d",
		       stuck.at, port->device, port->number);
}

void judge_link(const struct judge *judge, const struct port *port)
{
	const struct port_history *past = history_of(judge->history, port->name);

	if (port_is_active(port))
		judge_active(judge, port);
	if (past)
		judge_counters(judge, port, past);
}
