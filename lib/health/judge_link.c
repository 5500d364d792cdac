/* SPDX-License-Identifier: MIT */
/* The quality of one candidate's link. */
#include <fnmatch.h>
#include <inttypes.h>

#include "lib/health/rules.h"
#include "lib/model/gpu_rails.h"

#define REPLACE_REMEDY "replace the cable, then resume the node"

enum {
	FLAPS_AN_HOUR = 3,
	FLAPS_A_DAY = 5,
	CRITICAL_RECOVERIES_A_MINUTE = 50
};

static void judge_active(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->config;
	bool has_minimums = judge_has_minimums(judge, port);
	bool firmware_fits = !has_minimums || !config->firmware.count || !*port->firmware;

	if (has_minimums && port->rate > 0 && port->rate < config->min_rate)
		REPORT(SEVERITY_CRITICAL, FINDING_RATE_LOW,
		       "%g Gb/s, expected %g (MinRate); reseat or replace the cable, and check the "
		       "switch port",
		       port->rate, config->min_rate)
			->is_demanded = true;
	if (port->has_pkey == NO)
		REPORT(SEVERITY_CRITICAL, FINDING_PKEY_MISSING,
		       "its table lacks the partition key 0x%04x; add GUID 0x%016" PRIx64
		       " to that partition in the subnet manager",
		       (unsigned)config->pkey, port->guid)
			->is_demanded = true;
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

static bool is_flapping(const struct rises *rises, int64_t now)
{
	return rises_sum(rises, COUNTER_LINK_DOWNED, now, HOUR) >= FLAPS_AN_HOUR ||
	       rises_sum(rises, COUNTER_LINK_DOWNED, now, DAY) >= FLAPS_A_DAY;
}

static bool has_grave_errors(const struct rises *rises, int64_t now)
{
	return rises_sum(rises, COUNTER_INTEGRITY, now, HOUR) ||
	       rises_sum(rises, COUNTER_OVERRUN, now, HOUR) ||
	       rises_peak(rises, COUNTER_RECOVERY, now) > CRITICAL_RECOVERIES_A_MINUTE;
}

/* To the minute. */
static int64_t end_of(bool (*holds)(const struct rises *, int64_t), const struct rises *rises,
		      int64_t now)
{
	while (holds(rises, now))
		now += MINUTE;
	return now;
}

static void judge_flaps(const struct judge *judge, const struct port *port,
			const struct rises *rises)
{
	int64_t now = judge->history->now;
	bool hourly = rises_sum(rises, COUNTER_LINK_DOWNED, now, HOUR) >= FLAPS_AN_HOUR;

	if (is_flapping(rises, now))
		REPORT(SEVERITY_CRITICAL, FINDING_LINK_FLAPPING,
		       "the link went down %" PRIu64 " times within %s; " REPLACE_REMEDY,
		       rises_sum(rises, COUNTER_LINK_DOWNED, now, hourly ? HOUR : DAY),
		       hourly ? "an hour" : "a day")
			->lapses_at = end_of(is_flapping, rises, now);
}

static void judge_errors(const struct judge *judge, const struct port *port,
			 const struct rises *rises)
{
	int64_t now = judge->history->now;
	uint64_t integrity = rises_sum(rises, COUNTER_INTEGRITY, now, HOUR);
	uint64_t overruns = rises_sum(rises, COUNTER_OVERRUN, now, HOUR);
	uint64_t symbols = rises_sum(rises, COUNTER_SYMBOL, now, HOUR);
	uint64_t aer = rises_sum(rises, COUNTER_AER, now, HOUR);
	double damaged = rises_peak(rises, COUNTER_RECEIVE, now),
	       recoveries = rises_peak(rises, COUNTER_RECOVERY, now);

	if (integrity || overruns)
		REPORT(SEVERITY_CRITICAL, FINDING_LINK_ERRORS,
		       "%" PRIu64 " integrity and %" PRIu64
		       " overrun errors within an hour, expected none; " REPLACE_REMEDY,
		       integrity, overruns)
			->lapses_at = end_of(has_grave_errors, rises, now);
	else if (has_grave_errors(rises, now))
		REPORT(SEVERITY_CRITICAL, FINDING_LINK_ERRORS,
		       "the link retrained up to %.0f times a minute within the hour, expected at "
		       "most %d; " REPLACE_REMEDY,
		       recoveries, RECOVERIES_A_MINUTE)
			->lapses_at = end_of(has_grave_errors, rises, now);
	else if (symbols > SYMBOL_ERRORS_AN_HOUR)
		REPORT(SEVERITY_WARNING, FINDING_LINK_ERRORS,
		       "%" PRIu64 " symbol errors within an hour, expected at most %d; clean or "
		       "reseat the cable",
		       symbols, SYMBOL_ERRORS_AN_HOUR);
	else if (damaged > RECEIVE_ERRORS_A_MINUTE || recoveries > RECOVERIES_A_MINUTE)
		REPORT(SEVERITY_WARNING, FINDING_LINK_ERRORS,
		       "up to %.0f receive errors and %.0f error recoveries a minute within the "
		       "hour, expected at most %d and %d; clean or reseat the cable",
		       damaged, recoveries, RECEIVE_ERRORS_A_MINUTE, RECOVERIES_A_MINUTE);
	if (aer)
		REPORT(SEVERITY_WARNING, FINDING_PCIE_ERRORS,
		       "%" PRIu64 " uncorrectable PCIe errors between %s and the root within an "
		       "hour; see dmesg, and reseat the card",
		       aer, port->pci.address);
}

static void judge_saturation(const struct judge *judge, const struct port *port, bool is_recent)
{
	struct text stuck = { 0 };

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_is_saturated(port, counter))
			text_add_item(judge->arena, &stuck, ", ", counter_name(counter));
	if (stuck.length)
		REPORT(is_recent ? SEVERITY_WARNING : SEVERITY_INFO, FINDING_COUNTER_SATURATED,
		       "%s stuck at the maximum, so a new fault would not show; reset with "
		       "perfquery -R -C %s -P %d",
		       stuck.at, port->device, port->number);
}

void judge_link(const struct judge *judge, const struct port *port)
{
	const struct port_history *past = history_of(judge->history, port->name);

	if (port_is_active(port))
		judge_active(judge, port);
	judge_flaps(judge, port, &past->rises);
	judge_errors(judge, port, &past->rises);
	judge_saturation(judge, port, past->saturated);
}

void judge_unknown_speed(const struct judge *judge)
{
	struct ports rails = gpu_rails_of_unknown_speed(judge->arena, judge->node);

	if (!rails.count || findings_find(judge->findings, SEVERITY_INFO, FINDING_RATE_LOW, NULL))
		return;
	FOR_EACH (known, &judge->history->baseline.ports) {
		const struct port *port = known->now;

		if (known->role == ROLE_COMPUTE && known_is_active(known) &&
		    !ports_have(&rails, port) && known->rate <= rails.at[0]->rate)
			REPORT(SEVERITY_WARNING, FINDING_RATE_LOW,
			       "%g Gb/s, where the other rails run at a speed that this kernel "
			       "does not "
			       "know, so it is probably slower; reseat or replace the cable",
			       port->rate);
	}
	finding_add(judge->arena, judge->findings, SEVERITY_INFO, FINDING_RATE_LOW, "node",
		    "%zu of the GPUs' rails read as SDR, probably because this kernel does not "
		    "know their speed; see their true speed with ibportstate or mlxlink",
		    rails.count);
}
