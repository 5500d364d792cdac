/* SPDX-License-Identifier: MIT */
/* Reads a node from sysfs and libibverbs. Any of this may hang or crash. */
#pragma once

#include <netinet/in.h>

#include "lib/base/sysroot.h"
#include "lib/model/probe_request.h"

#define PORT_DIRECTORY "sys/class/infiniband/%s/ports/%d"
#define PCI_FUNCTION "sys/bus/pci/devices/%s"

static inline bool reads_health(const struct probe_request *request)
{
	return request->profile != PROFILE_STEP;
}

static inline bool reads_for_choice(const struct probe_request *request)
{
	return request->profile != PROFILE_HEALTH;
}

static inline bool reads_every_port(const struct probe_request *request)
{
	return request->profile == PROFILE_FULL;
}

/* Everything that sysfs has. If this sets the root's read_error, the node is incomplete. */
void read_node(struct sysroot *root, const struct probe_request *request, struct node *node);
/* Then asks libibverbs, or its stubs in a sysroot, whether each active candidate opens. */
void read_verbs(struct sysroot *root, const struct probe_request *request, struct node *node);

/* The parts of read_node, in its order. */
void read_ports(struct sysroot *root, struct node *node);
void read_interfaces(struct sysroot *root, const struct probe_request *request, struct node *node);
void read_addresses(struct sysroot *root, struct node *node);
/* Marks the cards that manage NVSwitches. Both of these use and add to what is known. */
void read_vpd(struct sysroot *root, const struct probe_request *request, struct vpds *known,
	      struct node *node);
/* Gives a Data Direct function to the ports of its card. */
void read_data_direct(struct sysroot *root, const struct probe_request *request, struct vpds *known,
		      const struct pci *function, struct node *node);
void read_links(struct sysroot *root, const struct probe_request *request, struct node *node);
void read_state(struct sysroot *root, struct port *port);
void read_pcie_path(struct sysroot *root, struct port *port);
void read_roce(struct sysroot *root, struct port *port);
/* Gives each port its sm_lid, and the cable that a health check has saved. It sends nothing. */
void read_cables(struct sysroot *root, const struct probe_request *request, struct node *node);
/* After that: whether a check has read each port's manager. A job's does so only for a new link. */
bool reads_managers(const struct probe_request *request, const struct node *node);
void read_other_rates(struct sysroot *root, const struct config *config, struct node *node);
void read_cpus(struct sysroot *root, bool with_cores, struct node *node);
/* GPUs, Data Direct functions and, for a verdict, the HCAs that have no RDMA device. */
void read_bus(struct sysroot *root, const struct probe_request *request, struct vpds *known,
	      struct node *node);
/* Each GPU's device file and UUID. Returns -1 if the driver did not answer in time. */
int read_gpu_drivers(struct sysroot *root, const struct config *config, struct node *node);
void read_gres(struct sysroot *root, const char *node_name, struct node *node);
void read_slots(const struct sysroot *root, struct node *node);

/* A file in the port's directory: its text or NULL, and its number or NO_COUNT. */
const char *port_text(struct sysroot *root, const struct port *port, const char *file);
uint64_t port_count(struct sysroot *root, const struct port *port, const char *file);
/* The first entry of the P_Key table for that partition, whatever the membership. */
enum answer port_find_pkey(struct sysroot *root, const struct port *port, int partition,
			   int *index);
/* Whether the GID holds an IP address that is not link-local. */
bool gid_is_routable(const struct in6_addr *gid);
/* Whether a RoCE port has a routable GID. The table is the kernel's, so no firmware is called. */
enum answer roce_has_address(struct sysroot *root, const struct port *port);
/* The number in a file of a RoCE port's interface; else NO_COUNT. */
uint64_t roce_interface_number(struct sysroot *root, const struct port *port, const char *file);
/* Where the target of a sysfs link lies on the PCI bus; nowhere if it is NULL or not PCI. */
struct pci pci_from_link(const char *target);
void pci_read_numa(struct sysroot *root, struct pci *pci);
/* The keyword V3 in an image of a card's VPD, which the functions of one chip share; or "". */
const char *vpd_chip(struct arena *arena, const struct contents *vpd);
/* Numbers the node's GPUs as a gres.conf with this text makes Slurm do. */
void gres_number_gpus(struct arena *arena, const char *text, const char *node_name,
		      struct node *node);
