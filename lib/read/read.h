/* SPDX-License-Identifier: MIT */
/* Reads a node from sysfs and libibverbs. It may hang or crash: see probe.h. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"
#include "lib/model/options.h"

/* How long a job relies on a health check, so that a HealthCheckInterval of 300 is enough. */
enum {
	RECENT_SECONDS = 6 * 60
};

/* Each read of a port's state, rate, counter or key calls the firmware, so callers choose. */
enum read_scope {
	READ_HEALTH = 1 << 0,	    /* what ib.conf and the baseline ask of each port */
	READ_CHOICE = 1 << 1,	    /* fabrics, and CPUs if there is a choice */
	READ_GPUS = 1 << 2,	    /* GPUs, and CPUs in any case */
	READ_DETAILS = 1 << 3,	    /* of every port, whatever ib.conf asks */
	READ_PCI_BUS = 1 << 4,	    /* HCAs with no RDMA device, even if no port is lacking */
	READ_CORES = 1 << 5,	    /* which CPUs are one core, for tasks that share out ports */
	READ_ANY_STATE = 1 << 6,    /* of the other ports too, which a job's own list may name */
	READ_SIGNALS = 1 << 7,	    /* counters, PCIe paths and the kernel log */
	READ_FABRIC = 1 << 8,	    /* what fabric_ask needs, which the caller then calls */
	READ_FABRIC_ANEW = 1 << 9,  /* with it: even where it is not */
	READ_ONLY_FAULTS = 1 << 10, /* nothing that can only warn, or that a health check saved */
	READ_OTHER_RATES = 1 << 11, /* of the other link layer's ports */
	READ_VERDICT = 1 << 12,	    /* for read_for_job: the prolog's last, from StateDir */
};

struct read_request {
	const struct config *config;
	unsigned scope;
	bool keeps_state; /* in StateDir: what VPD and fabric said, and that a probe is under way */
	bool for_job;	  /* start no probe while an earlier one is stuck; others start a second */
	struct strings known_ports; /* candidates at a health check: see read_ports */
	/* read_for_job, or NULL: so a program that plans nothing does not link it. */
	void (*read_more)(struct sysroot *root, const struct read_request *request,
			  struct node *node);
};

/* Everything that sysfs tells. Returns -1 if the root's read_error is set. */
int read_node(struct sysroot *root, const struct read_request *request, struct node *node);
/* Then asks libibverbs, or its stubs in a sysroot, whether each active candidate opens. */
void read_verbs(struct sysroot *root, unsigned scope, struct node *node);
/* Whether this very process may open the port's uverbs node. Returns -1 with errno if not. */
int read_may_open(const struct sysroot *root, const struct port *port);

/* What to read for a plan: no more than this step needs. */
unsigned read_scope_of_step(const struct config *config, const struct options *options,
			    char *const *environment, bool has_gpus, bool shares_node);
/* What only a plan needs: Slurm's GPU numbers, and the last verdict. */
void read_for_job(struct sysroot *root, const struct read_request *request, struct node *node);

/* The RoCE ports whose GID table has nothing at that index, which may be -1. It calls no firmware.
 */
struct ports read_ports_lacking_gid(struct sysroot *root, const struct ports *ports, int index);

/* The boot and the time. This alone cannot hang. */
struct node_facts read_facts(struct sysroot *root);

/* The other parts of read_node, in its order. */

/* A device with a known port is taken for an adapter with no other ports, and no driver's name. */
void read_ports(struct sysroot *root, const struct strings *known, struct node *node);
void read_interfaces(struct sysroot *root, const struct read_request *request, struct node *node)
	__attribute__((nonnull));
void read_addresses(struct sysroot *root, struct node *node);
void read_vpd(struct sysroot *root, const struct read_request *request, struct node *node);
void read_links(struct sysroot *root, const struct config *config, unsigned scope,
		struct node *node);
void read_other_rates(struct sysroot *root, const struct config *config, struct node *node);
void read_state(struct sysroot *root, struct port *port);
void read_pcie_path(struct sysroot *root, struct port *port);
void read_driverless(struct sysroot *root, struct node *node);
void read_cpus(struct sysroot *root, unsigned scope, struct node *node);
void read_gpus(struct sysroot *root, const struct read_request *request, struct node *node);
/* Gives a Data Direct function to the ports of its card. */
void read_data_direct(struct sysroot *root, const struct read_request *request,
		      const struct pci *function, struct node *node);
void read_gres(struct sysroot *root, const char *node_name, struct node *node);

/* What the kernel log says of the cards. Returns -1, with errno, if it cannot be read. */
int read_card_events(struct sysroot *root, struct card_events *events);
/* Adds the event of one record of /dev/kmsg, if it has one. */
void kmsg_add_event(struct arena *arena, const char *record, struct card_events *events);

/* Where the target of a sysfs link lies on the PCI bus; nowhere if it is NULL or not PCI. */
struct pci pci_from_link(const char *target);
void pci_read_numa(struct sysroot *root, struct pci *pci);

/* Whether an image of a card's VPD marks it as the manager of NVSwitches. */
bool vpd_marks_management(const struct contents *vpd);
/* Its keyword V3, which the functions of one chip share; or "". */
const char *vpd_chip(struct arena *arena, const struct contents *vpd);
/* An image with that keyword alone. */
struct contents vpd_image(struct arena *arena, const char *chip);
/* Numbers the node's GPUs as a gres.conf with this text makes Slurm do. */
void gres_number_gpus(struct arena *arena, const char *text, const char *node_name,
		      struct node *node);
