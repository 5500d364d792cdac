/* SPDX-License-Identifier: MIT */
/*
 * A node as the probe has read it: plain data, from which everything else decides. What could not
 * be read is unknown: empty, or 0. node_records.c carries it between processes.
 */
#pragma once

#include <net/if.h>

#include "lib/base/number.h"
#include "lib/model/cable.h"
#include "lib/model/config.h"

#define UNKNOWN_BOOT "unknown" /* a boot_id that could not be read */

enum {
	NO_NUMA = -1,
	NO_PORT = -1,
	LOCAL_DISTANCE = 10,
	RAIL_GPUS_MIN = 4 /* with fewer, the GPUs' ports are not compared with each other */
};

struct pci {
	char address[20];
	char directory[320]; /* "sys/devices/pci0000:00/.../ADDRESS" */
	int numa;	     /* or NO_NUMA */
};

/* A physical slot, as the machine's firmware names it. */
struct slot {
	char name[32];
	char address[20]; /* of what is in it, less the function: "0000:3b:00" */
};

/* As the kernel numbers them. */
enum port_state {
	PORT_UNKNOWN,
	PORT_DOWN,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE,
	PORT_ACTIVE_DEFER,
};

enum {
	PHYSICAL_POLLING = 2,
	PHYSICAL_DISABLED = 3
};

/* Why a port is no candidate. */
enum exclusion {
	CANDIDATE,
	EXCLUDED_KIND,
	EXCLUDED_LINK_LAYER,
	EXCLUDED_MANAGEMENT,
	EXCLUDED_CONTAINER,
	EXCLUDED_PARENT, /* its virtual function carries the link */
	EXCLUDED_BY_DEVICES,
	EXCLUDED_BY_EXCLUDE_DEVICES,
};

enum answer {
	UNKNOWN,
	YES,
	NO,
};

/* Each counter's file, and the value at which InfiniBand's sticks. */
/* clang-format off */
#define COUNTER_TABLE(ROW) \
	ROW(LINK_DOWNED, "link_downed", UINT8_MAX) \
	ROW(INTEGRITY, "local_link_integrity_errors", 15) \
	ROW(OVERRUN, "excessive_buffer_overrun_errors", 15) \
	ROW(SYMBOL, "symbol_error", UINT16_MAX) \
	ROW(RECEIVE, "port_rcv_errors", UINT16_MAX) \
	ROW(RECOVERY, "link_error_recovery", UINT8_MAX) \
	/* From here on they are no files of the port. */ \
	ROW(AER, "aer", 0) \
	ROW(FIRMWARE, "firmware_errors_reported", 0) \
	ROW(CARRIER_DOWN, "carrier_down_count", 0)
/* clang-format on */

enum counter {
#define AS_COUNTER(name, file, maximum) COUNTER_##name,
	COUNTER_TABLE(AS_COUNTER) COUNTER_COUNT,
#undef AS_COUNTER
};

#define NO_COUNT UINT64_MAX

enum pcie_measure {
	PCIE_WIDTH, /* lanes */
	PCIE_SPEED, /* GT/s */
	PCIE_MEASURES,
};

/* The links from a card to the root, by one measure. */
struct pcie_path {
	double least;
	double own; /* the card's link */
	/* The lowest link that runs under what its ends can do, if ceiling is not 0. */
	double low, ceiling;
	char low_at[20];
	bool both_ends_known;
};

struct port {
	char name[72]; /* "mlx5_0:1" */
	char device[64];
	int number;
	char driver[32];
	struct pci pci;
	struct pci data_direct; /* a ConnectX-8's second function, beside a GPU */
	char physical[20];	/* the address of the physical function, which may be this one */
	char parent[IFNAMSIZ];	/* the interface that a software device runs on */
	char netdev[IFNAMSIZ];	/* the interface that a RoCE port names, which may not be visible */
	char interface[IFNAMSIZ];
	char uverbs[24];
	bool is_adapter; /* InfiniBand or RoCE; not iWARP, EFA or a management-only device */
	bool is_virtual_function;
	bool manages_switches;
	enum link_layer link_layer;
	enum exclusion exclusion;

	uint64_t card_guid; /* the device's node GUID */
	uint64_t chip_guid; /* its system image GUID */
	char model[64];	    /* its board id */
	enum port_state state;
	bool firmware_error;	/* is why its state is unknown */
	bool is_in_fatal_error; /* says devlink */
	int physical_state;
	double rate; /* Gb/s */
	uint64_t subnet_prefix, guid, lid, sm_lid;
	struct cable cable;
	enum answer opens; /* through libibverbs */
	char open_problem[160];

	char firmware[64];
	int pcie_width;
	double pcie_speed; /* GT/s */
	struct pcie_path path[PCIE_MEASURES];
	double path_capacity; /* Gb/s */
	enum answer has_pkey;
	enum answer has_address;	  /* RoCE: a routable GID */
	int mtu;			  /* RoCE: of its interface */
	uint64_t counters[COUNTER_COUNT]; /* or NO_COUNT */
};

enum interface_kind {
	INTERFACE_OTHER,
	INTERFACE_ETHERNET,
	INTERFACE_IPOIB,
	INTERFACE_LOOPBACK,
};

struct interface {
	char name[IFNAMSIZ];
	char master[IFNAMSIZ]; /* the bond that it belongs to */
	enum interface_kind kind;
	int port; /* an index into the node's ports, or NO_PORT */
	enum answer is_up, carrier;
	bool is_bridge;
	bool stays_on_node; /* a bridge with no physical interface under it, such as docker0 */
	bool has_address;   /* IPv4 or IPv6, and not link-local */
};

struct address {
	char interface[IFNAMSIZ];
	struct ipv4 ipv4;
};

struct numa_node {
	int id;
	int cores;
};

/* Indexed by the CPU's number. */
struct cpu {
	int numa; /* an index into the node's NUMA nodes, or NO_NUMA if there is no such CPU */
	int core; /* the core's place within that NUMA node */
};

struct gpu {
	struct pci pci;
	bool is_amd;
	char uuid[48];
	char file[32];	 /* "nvidia3" or "dri/renderD128", in /dev */
	int slurm_index; /* its place in Slurm's device list, or -1 if that is not known */
};

enum card_event_kind {
	CARD_FAULT,
	CARD_COMMAND_TIMEOUT, /* a fault, unless it was only a lost interrupt */
	CARD_RECOVERED,
	CARD_COMMAND_RECOVERED,
	CARD_DEGRADED,
	CARD_STARTED, /* by its driver: at boot, and after any kind of reset */
};

/* What the kernel has said of a PCI function. */
struct card_event {
	char address[20];
	enum card_event_kind kind;
	int64_t sequence;
	double uptime;	/* by the log's clock, which drifts from proc/uptime */
	double dated;	/* in a history: by proc/uptime; 0 if the log's time stands for that */
	char words[48]; /* ours, not the kernel's */
};

struct card_events {
	ARRAY_OF(struct card_event);
};

/* What a PCI function's vital product data says. It is slow to read, and never changes. */
struct vpd {
	char address[20];
	enum {
		VPD_ORDINARY,
		VPD_MANAGEMENT /* the card manages NVSwitches */
	} role;
	const char *chip; /* shared by the functions of one chip; NULL if it is not known */
};

struct vpds {
	ARRAY_OF(struct vpd);
};

struct node {
	struct node_facts {
		char boot_id[40];
		int64_t time;	     /* seconds since the epoch */
		double uptime;	     /* seconds; 0 if it is not known, which counts as long */
		int64_t steady_time; /* the same, kept by the uptime: see history_time */
		bool log_denied;     /* this user may not read the kernel log */
		bool read_managers;  /* of every port just now, and not from the state file */
		bool addresses_known;
		enum link_layer link_layer; /* of the candidates */
		bool devlink_unknown;
		bool gpu_driver_stalled; /* so the GPUs have no UUID, file or number */
		char last_fault[256];	 /* for a step: a critical finding that still holds */
		char lost_rails[48];	 /* for a GPU step that requires RDMA: "6 of 8", if most are
					    lost */
		char omission[160];	 /* what the probe could not check, and why */
		bool vpd_denied;	 /* this user could not tell management cards from others */
	} facts;
	struct {
		ARRAY_OF(struct port);
	} ports; /* in the order of their names */
	struct {
		ARRAY_OF(struct interface);
	} interfaces;
	struct {
		ARRAY_OF(struct address);
	} addresses; /* in the kernel's order */
	struct {
		ARRAY_OF(struct pci);
	} driverless; /* InfiniBand functions that have no RDMA device */
	struct {
		ARRAY_OF(struct pci);
	} passed_through; /* InfiniBand functions that a guest has */
	struct {
		ARRAY_OF(struct slot);
	} slots; /* not read for a job */
	struct {
		ARRAY_OF(struct numa_node);
	} numa_nodes;
	struct numbers distances; /* between NUMA nodes, row by row */
	struct {
		ARRAY_OF(struct cpu);
	} cpus;
	struct {
		ARRAY_OF(struct gpu);
	} gpus;				/* in PCI order */
	struct card_events card_events; /* the last of each kind for each function, oldest first */
};

struct ports {
	ARRAY_OF(const struct port *);
};

bool port_is_candidate(const struct port *port);
bool port_is_active(const struct port *port);
bool port_is_active_candidate(const struct port *port);
/* Some RoCE cards have no link_downed, and where there is one it sticks at 255. */
bool port_counts_flaps_by_carrier(const struct port *port);
/* It is not known to be down or broken. */
bool port_may_work(const struct port *port);
/* It works, and UCX or NCCL may take it unasked. ib.conf has not excluded it by name. */
bool port_is_open_to_libraries(const struct port *port);
bool port_shares_card(const struct port *a, const struct port *b);
/* Whether two ports are SR-IOV functions of one physical port. */
bool port_shares_link(const struct port *a, const struct port *b);
/* A candidate, and no virtual function of another. For a parent that is down, only its first. */
bool port_is_link(const struct node *node, const struct port *port);
/* Omni-Path and TrueScale: judged for health, but their jobs do better without UCX. */
bool port_is_psm(const struct port *port);
bool port_is_usable(const struct port *port);
bool port_is_excluded_by_name(const struct port *port); /* by Devices or ExcludeDevices */
/* Why it is not usable, or NULL. */
const char *port_problem(struct arena *arena, const struct port *port);
/* "ACTIVE", "DOWN (Polling)" */
const char *port_state_text(struct arena *arena, const struct port *port);
const char *port_state_name(enum port_state state);
/* What to do about a port that is not active. */
const char *port_state_remedy(const struct port *port);

/* A pattern names a device, a port, an interface or a PCI address, and may have shell wildcards. */
bool port_matches(const struct node *node, const struct port *port, const char *pattern);
bool port_matches_any(const struct node *node, const struct port *port,
		      const struct strings *patterns);
/* The same for a port that is gone, of which only a name and maybe an address are known. */
bool absent_port_matches(const char *name, const char *address, const struct strings *patterns);
bool pci_matches(const char *address, const char *pattern);

bool ports_have(const struct ports *ports, const struct port *port);
/* "mlx5_0:1,mlx5_1:1" */
const char *ports_format(struct arena *arena, const struct ports *ports);

/* It is in the first five minutes of a boot, in which links may still be training. */
bool node_is_booting(const struct node *node);

/* These return NULL if there is none. */
const struct port *node_port(const struct node *node, const char *name);
const struct interface *node_interface(const struct node *node, const char *name);
/* The slot of the card at a PCI address, or else of the nearest PCIe switch above it. */
const char *node_slot(struct arena *arena, const struct node *node, const char *address);

/* Returns false, and changes nothing, if that CPU has a place already. */
bool node_place_cpu(struct arena *arena, struct node *node, int cpu, struct cpu place);
/* The index of the NUMA node with this id, or NO_NUMA. */
int node_numa_index(const struct node *node, int id);
/* Between two such indices. What has no NUMA node is as near as can be to all. */
int node_distance(const struct node *node, int from, int to);

bool interface_works(const struct interface *interface);
const char *counter_name(enum counter counter);
const char *link_layer_name(enum link_layer layer);
/* "InfiniBand" or "RoCE" */
const char *node_network(const struct node *node);
