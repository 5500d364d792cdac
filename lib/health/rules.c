/* SPDX-License-Identifier: MIT */
#include "lib/health/rules.h"

bool judge_is_inactive(const struct port *port)
{
	return port_is_candidate(port) && !port_is_active(port) && port->state != PORT_UNKNOWN;
}

bool judge_is_driverless_hca(const struct config *config, const struct pci *function)
{
	FOR_EACH (pattern, &config->exclude_devices)
		if (pci_matches(function->address, *pattern))
			return false;
	return config->link_layer == LINK_INFINIBAND;
}

void judge_waivable(const struct judge *judge, struct finding *finding, const char *what,
		    const struct port *port, double level)
{
	const struct expected_port *expected = baseline_of(&judge->history->baseline, port);
	/* The baseline's GUID is used, since a faulty card's may not be readable. */
	uint64_t guid = expected ? expected->guid : port->card_guid;

	finding->waiver = waiver_key(judge->arena, what, guid, port->pci.address, port->number);
	finding->level = level;
}

static struct finding *find(const struct judge *judge, enum finding_id id, const char *subject)
{
	return (struct finding *)findings_find(judge->findings, SEVERITY_INFO, id, subject);
}

/* Merges a second rule's report into a finding that another rule has made. */
static void add_ground(struct finding *finding, enum severity severity, bool waivable)
{
	if (severity > finding->severity)
		finding->severity = severity;
	if (severity == SEVERITY_CRITICAL && !waivable)
		finding->waiver = NULL;
}

void judge_report_inactive(const struct judge *judge, const struct port *port,
			   enum severity severity, const char *expectation, bool waivable)
{
	enum finding_id id = port->state == PORT_DOWN ? FINDING_PORT_DOWN : FINDING_PORT_INIT;
	const struct port_history *past = history_of(judge->history, port->name);
	struct finding *finding = find(judge, id, port->name);

	if (finding) {
		add_ground(finding, severity, waivable);
		return;
	}
	finding = REPORT(severity, id, "%s, %s; %s%s", port_state_text(judge->arena, port),
			 expectation, port_state_remedy(port), waivable ? "; " FORGET_HINT : "");
	finding->is_transient = port->physical_state != PHYSICAL_DISABLED;
	finding->at_boot = !past || !past->was_active;
	if (waivable)
		judge_waivable(judge, finding, "link", port, 0);
}

void judge_report_driverless(const struct judge *judge, const struct pci *function,
			     enum severity severity, bool waivable)
{
	struct finding *finding = find(judge, FINDING_HCA_NO_DRIVER, function->address);

	if (finding) {
		add_ground(finding, severity, waivable);
		return;
	}
	finding = finding_add(judge->arena, judge->findings, severity, FINDING_HCA_NO_DRIVER,
			      function->address,
			      "this InfiniBand card has no RDMA device; load its driver (mlx5_ib "
			      "or mlx4_ib), and see dmesg if that fails");
	finding->at_boot = !judge->history->healthy_at;
	if (waivable)
		finding->waiver = waiver_key(judge->arena, "link", 0, function->address, 0);
}
