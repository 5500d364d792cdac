/* SPDX-License-Identifier: MIT */
/* Whether a port's card works: what the kernel has said of it, and whether its firmware answers. */
#include "lib/health/rules.h"
#include "lib/model/card_events.h"

#define DMESG_REMEDY "see dmesg, and reset the card or reboot"

static double age_of(const struct node *node, const struct card_event *event)
{
	return node->facts.uptime - (event->dated > 0 ? event->dated : event->uptime);
}

static bool is_recent(const struct node *node, const struct card_event *event)
{
	return event && node->facts.uptime > 0 && age_of(node, event) <= HOUR;
}

/* One working port is enough, since the card's other port may never have had a cable. */
static bool card_works(const struct node *node, const struct port *port)
{
	FOR_EACH (sibling, &node->ports)
		if ((sibling == port || port_shares_card(port, sibling)) &&
		    port_is_active(sibling) && sibling->opens != NO)
			return true;
	return false;
}

static bool is_first_of_function(const struct node *node, const struct port *port)
{
	for (const struct port *earlier = node->ports.at; earlier < port; earlier++)
		if (port_is_candidate(earlier) && text_is(earlier->pci.address, port->pci.address))
			return false;
	return true;
}

/* A card that the driver gave up on has no port left to report. */
void judge_failed_cards(const struct judge *judge)
{
	FOR_EACH (function, &judge->node->driverless) {
		const char *address = function->address;
		struct card_log log = card_log_of(&judge->history->card_events, address);
		bool is_expected = false;

		FOR_EACH (known, &judge->history->baseline.ports)
			is_expected |= known->number && text_is(known->pci, address);
		if (log.fault && !is_expected && !judge->history->baseline.accepted &&
		    rails_miss_driver(judge->config, judge->node, function))
			finding_add(judge->arena, judge->findings, SEVERITY_CRITICAL,
				    FINDING_HCA_FAULT, address,
				    "the kernel reported \"%s\" for this card, and it has no RDMA "
				    "device; " DMESG_REMEDY,
				    log.fault->words);
	}
}

/* A resume accepts this line of the log, and no later one. */
static void report_fault(const struct judge *judge, const struct port *port,
			 const struct card_event *fault)
{
	struct finding *finding =
		REPORT(SEVERITY_CRITICAL, FINDING_HCA_FAULT,
		       "the kernel reported \"%s\" for %s, and no recovery since; " DMESG_REMEDY,
		       fault->words, fault->address);

	finding->key =
		waiver_key(judge->arena, FINDING_HCA_FAULT,
			   text_format(judge->arena, "%s@%.0f", fault->address, fault->uptime));
	if (card_works(judge->node, port))
		finding->lapses_at =
			judge->history->now + HOUR - (int64_t)age_of(judge->node, fault);
}

void judge_card_events(const struct judge *judge, const struct port *port)
{
	const struct node *node = judge->node;
	const struct port_history *past = history_of(judge->history, port->name);
	const char *address = port->pci.address;
	struct card_log log = { 0 };

	if (!*port->parent && is_first_of_function(node, port))
		log = card_log_of(&judge->history->card_events, address);
	/* A virtual function that stands for its card has the card's faults too. */
	if (port->is_virtual_function && !log.fault) {
		struct card_log card = card_log_of(&judge->history->card_events, port->physical);

		log = card.fault || card.degraded || card.recovery ? card : log;
	}

	/* Some drivers leave the reporter in error when a reset has cured the card. */
	bool was_restarted = log.recovery && log.recovery->kind == CARD_STARTED && !log.fault &&
			     card_works(node, port);
	if (log.fault && (is_recent(node, log.fault) || !card_works(node, port)))
		report_fault(judge, port, log.fault);
	else if (port->is_in_fatal_error)
		REPORT(was_restarted ? SEVERITY_WARNING : SEVERITY_CRITICAL, FINDING_HCA_FAULT,
		       "devlink health shows a fatal firmware error (fw_fatal) on "
		       "%s; " DMESG_REMEDY,
		       port->physical);
	else if (port->firmware_error)
		REPORT(past && past->firmware_errors > 1 ? SEVERITY_CRITICAL : SEVERITY_WARNING,
		       FINDING_HCA_FAULT,
		       "the firmware did not report the port's state%s; " DMESG_REMEDY,
		       past && past->firmware_errors > 1 ? ", twice in a row" : "");
	else if (is_recent(node, log.degraded))
		REPORT(SEVERITY_WARNING, FINDING_HCA_FAULT,
		       "the kernel reported \"%s\" for %s within the hour; see dmesg, and check "
		       "the cable and the cooling",
		       log.degraded->words, log.degraded->address);
	else if (is_recent(node, log.recovery) ||
		 (past && rises_sum(&past->rises, COUNTER_FIRMWARE, judge->history->now, HOUR)))
		REPORT(SEVERITY_WARNING, FINDING_HCA_FAULT,
		       "%s had a firmware error within the hour; see dmesg, and replace the "
		       "card if that happens again",
		       address);

	if (port->state == PORT_UNKNOWN && !port->firmware_error)
		REPORT(SEVERITY_WARNING, FINDING_PROBE_FAILED,
		       "its state cannot be read, so it is not checked; if that lasts, look at "
		       "dmesg");
}
