/* SPDX-License-Identifier: MIT */
/* The quality of one candidate's link. */
#include <fnmatch.h>
#include <inttypes.h>

#include "lib/health/judge.h"

enum {
	FLAPS_AN_HOUR = 3,
	FLAPS_A_DAY = 5,
	SYMBOL_ERRORS_AN_HOUR = 120
};

#define REPORT(severity, id, ...)                                                                  \
	finding_add(judge->arena, judge->findings, severity, id, port->name, __VA_ARGS__)

static void judge_rate(const struct judge *judge, const struct port *port,
		       const struct port_history *past)
{
	/* The state file rounds to three places. */
	const double rounding = 0.001;

	if (port->rate <= 0)
		return;
	if (port->rate < judge->config->min_rate)
		REPORT(SEVERITY_CRITICAL, FINDING_RATE_LOW,
		       "%g Gb/s, expected %g (MinRate); reseat or replace the cable, and check the "
		       "switch port",
		       port->rate, judge->config->min_rate);
	else if (port->rate + rounding < past->best_rate)
		REPORT(SEVERITY_CRITICAL, FINDING_RATE_LOW,
		       "%g Gb/s, but " EARLIER_RATE
		       "%g in this boot; reseat or replace the cable; " FORGET_HINT,
		       port->rate, past->best_rate);
}

static void judge_card(const struct judge *judge, const struct port *port)
{
	const struct config *config = judge->config;
	bool firmware_fits = !config->firmware.count || !*port->firmware;

	if (port->pcie_width && port->pcie_width < config->min_pcie_width)
		REPORT(SEVERITY_CRITICAL, FINDING_PCIE_NARROW,
		       "%d PCIe lanes, expected %d; reseat the card at %s", port->pcie_width,
		       config->min_pcie_width, port->pci.address);
	if (port->pcie_speed > 0 && port->pcie_speed < config->min_pcie_speed)
		REPORT(SEVERITY_CRITICAL, FINDING_PCIE_SLOW,
		       "PCIe at %g GT/s, expected %g; reseat the card at %s, and check the slot in "
		       "the BIOS",
		       port->pcie_speed, config->min_pcie_speed, port->pci.address);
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

static void judge_counters(const struct judge *judge, const struct port *port,
			   const struct port_history *past)
{
	int64_t now = judge->node->facts.time;
	uint64_t hourly = history_rise(past, COUNTER_LINK_DOWNED, now, HOUR);
	uint64_t daily = history_rise(past, COUNTER_LINK_DOWNED, now, DAY);
	uint64_t integrity = history_rise(past, COUNTER_INTEGRITY, now, HOUR);
	uint64_t overruns = history_rise(past, COUNTER_OVERRUN, now, HOUR);
	uint64_t symbols = history_rise(past, COUNTER_SYMBOL, now, HOUR);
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

	if (port_is_active(port)) {
		judge_rate(judge, port, past);
		judge_card(judge, port);
	}
	judge_counters(judge, port, past);
}
