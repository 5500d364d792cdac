/* SPDX-License-Identifier: MIT */
/* What slurm-ib doctor reads of each layer of the stack: plain data. */
#pragma once

#include "lib/health/history.h"
#include "lib/model/library_settings.h"
#include "lib/model/pool.h"
#include "lib/read/probe.h"

#define SNAPSHOT_LACKS_IT "a snapshot does not hold the software; run doctor on the node itself"

/* What another program said. */
struct reply {
	const char *failure; /* why it did not run or did not succeed; NULL if it did */
	bool timed_out;
	const char *output;
};

struct uverbs_node {
	bool missing, denied;
	unsigned mode; /* 0: unknown */
};

struct registration {
	uint64_t bytes; /* 0: not tried */
	uint64_t limit;
	bool as_root;
	int error;
	const char *failure; /* of the probe that tried, so that the error is not known */
};

struct pmix_facts {
	enum answer plugin, library;
	bool slurmd_seen;
	uint64_t slurmd_memlock;
};

/* Whether the programs that a key of slurm.conf names lead to slurm-ib-prolog. */
struct hook {
	enum answer runs_ours;
	const char *missing; /* one that does not exist here */
};

struct gpudirect {
	bool peermem;
	const char *kernel, *nvidia_driver; /* NULL: unknown */
};

/* The first entries of a port's partition table. */
struct pkeys {
	uint16_t at[128];
};

/* A bridge between a port's card and a PCIe switch that it shares with a GPU. */
struct switch_port {
	const struct port *port;
	const char *directory;
	bool denied;
	unsigned control; /* of its ACS; 0 if it has none */
};

struct switch_ports {
	ARRAY_OF(struct switch_port);
};

/* Everything that was read. A member that is zero was not. */
struct stack_facts {
	bool live;	   /* this host, not a snapshot */
	bool compute_node; /* false if it may be a login node */
	struct config config;
	const char *config_error;   /* then the defaults stand in */
	const char *config_writers; /* who but root may write ib.conf, or NULL */
	struct probe probe;
	struct library_settings site_settings;
	struct history history;
	struct findings health; /* see fabric_health */
	struct pool pool;
	struct uverbs_node *uverbs; /* for each port */
	struct registration registration;
	struct reply ucx;
	const char *ucx_tls, *ucx_devices; /* the user's, or the site's */
	struct reply slurm_config;
	struct pmix_facts pmix;
	struct reply openmpi, openmpi_ucx;
	struct reply srun_help;
	struct hook prolog, epilog, health_check;
	struct reply accounting; /* sacct's */
	struct gpudirect gpudirect;
	struct switch_ports switch_ports;
	struct pkeys *pkeys; /* for each port of the pool */
	const char *nccl_pkey;
};
