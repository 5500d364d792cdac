/* SPDX-License-Identifier: MIT */
#include "lib/health/rules.h"

#include "lib/model/pool.h"

/* An ib.conf that says nothing of RoCE was not written for a RoCE node's front-end ports. */
bool judge_has_minimums(const struct judge *judge, const struct port *port)
{
	const struct known_port *known = baseline_of(&judge->history->baseline, port);

	if (judge->node->facts.link_layer == judge->config->link_layer ||
	    (known && known->role == ROLE_COMPUTE))
		return true;

	struct pool pool = pool_of(judge->arena, judge->config, judge->node);
	return ports_have(&pool.ports, port);
}

bool judge_is_inactive(const struct port *port)
{
	return port_is_candidate(port) && !port_is_active(port) && port->state != PORT_UNKNOWN;
}

bool judge_is_driverless_hca(const struct config *config, const struct node *node,
			     const struct pci *function)
{
	FOR_EACH (pattern, &config->exclude_devices)
		if (pci_matches(function->address, *pattern))
			return false;
	return node->facts.link_layer == LINK_INFINIBAND;
}

const char *judge_port_id(const struct judge *judge, const struct port *port)
{
	const struct known_port *known = baseline_of(&judge->history->baseline, port);

	/* The baseline's GUID is used, since a faulty card's may not be readable. */
	return waiver_port_id(judge->arena, known ? known->guid : port->card_guid,
			      port->pci.address, port->number);
}

static struct finding *find(const struct judge *judge, enum finding_id id, const char *subject)
{
	return (struct finding *)findings_find(judge->findings, SEVERITY_INFO, id, subject);
}

static void add_ground(struct finding *finding, enum severity severity, enum ground ground)
{
	if (severity > finding->severity)
		finding->severity = severity;
	finding->is_demanded |= ground == BY_CONFIG && severity == SEVERITY_CRITICAL;
	finding->is_loss |= ground == BY_BASELINE;
}

void judge_report_inactive(const struct judge *judge, const struct port *port,
			   enum severity severity, const char *expectation, enum ground ground)
{
	enum finding_id id = port->state == PORT_DOWN ? FINDING_PORT_DOWN : FINDING_PORT_INIT;
	const struct port_history *past = history_of(judge->history, port->name);
	struct finding *finding = find(judge, id, port->name);

	if (!finding)
		finding = REPORT(severity, id, "%s, %s; %s%s", port_state_text(judge->arena, port),
				 expectation, port_state_remedy(port),
				 ground == BY_BASELINE ? "; " FORGET_HINT : "");
	finding->is_transient = port->physical_state != PHYSICAL_DISABLED;
	finding->at_boot = !past || !past->was_active;
	add_ground(finding, severity, ground);
}

void judge_report_driverless(const struct judge *judge, const char *address, enum severity severity,
			     enum ground ground)
{
	struct finding *finding = find(judge, FINDING_HCA_NO_DRIVER, address);

	if (!finding)
		finding = finding_add(
			judge->arena, judge->findings, severity, FINDING_HCA_NO_DRIVER, address,
			"this InfiniBand card has no RDMA device; load its driver (mlx5_ib "
			"or mlx4_ib), and see dmesg if that fails");
	finding->at_boot = !judge->history->healthy_at;
	finding->port_id = waiver_port_id(judge->arena, 0, address, 0);
	add_ground(finding, severity, ground);
}
