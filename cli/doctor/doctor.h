/* SPDX-License-Identifier: MIT */
/*
 * slurm-ib doctor. Each layer of the stack has a file, with a function that reads its facts and a
 * pure one that judges them. Nothing here changes anything, or waits without a deadline.
 */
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
	const char *failure; /* of the child that tried, so that the error is not known */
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
	struct hook prolog, health_check;
	struct gpudirect gpudirect;
	struct switch_ports switch_ports;
	struct pkeys *pkeys; /* for each port of the pool */
	const char *nccl_pkey;
};

struct layer {
	struct arena *arena;
	struct text summary; /* what is there; empty if nothing could be checked */
	struct findings findings;
	struct strings unchecked; /* what, and why */
};

#define WARN(layer, ...)                                                                           \
	finding_add((layer)->arena, &(layer)->findings, SEVERITY_WARNING, __VA_ARGS__)
#define FAIL(layer, ...)                                                                           \
	finding_add((layer)->arena, &(layer)->findings, SEVERITY_CRITICAL, __VA_ARGS__)
#define SKIP(layer, ...)                                                                           \
	PUSH((layer)->arena, &(layer)->unchecked, text_format((layer)->arena, __VA_ARGS__))
#define SUM_UP(layer, ...)                                                                         \
	text_add_item((layer)->arena, &(layer)->summary, "; ",                                     \
		      text_format((layer)->arena, __VA_ARGS__))

/* A reader may use what those before it have read. */
void fabric_read(struct sysroot *root, struct stack_facts *facts);
void verbs_read(struct sysroot *root, struct stack_facts *facts);
void ucx_read(struct sysroot *root, struct stack_facts *facts);
void pmix_read(struct sysroot *root, struct stack_facts *facts);
void openmpi_read(struct sysroot *root, struct stack_facts *facts);
void setup_read(struct sysroot *root, struct stack_facts *facts);
void gpu_read(struct sysroot *root, struct stack_facts *facts);

void fabric_judge(const struct stack_facts *facts, struct layer *layer);
void verbs_judge(const struct stack_facts *facts, struct layer *layer);
void ucx_judge(const struct stack_facts *facts, struct layer *layer);
void pmix_judge(const struct stack_facts *facts, struct layer *layer);
void openmpi_judge(const struct stack_facts *facts, struct layer *layer);
void setup_judge(const struct stack_facts *facts, struct layer *layer);
void gpu_judge(const struct stack_facts *facts, struct layer *layer);
void acs_judge(const struct stack_facts *facts, struct layer *layer);

/* A snapshot records what these read. */
struct switch_ports acs_read(struct sysroot *root, const struct node *node);
struct gpudirect gpu_read_direct(struct sysroot *root);
/* A configuration space that says the same, and holds no serial number. */
struct contents acs_image(struct arena *arena, const struct switch_port *bridge);
/* The prolog's verdict on this host, less what a login node need not meet. */
struct findings fabric_health(struct arena *arena, const struct stack_facts *facts);
/* "any member of group 100 may write /etc/slurm/ib.conf", or NULL. */
const char *setup_config_writers(struct arena *arena, const char *path);
/* Whether srun loads spank_ib.so. */
bool setup_has_plugin(const struct stack_facts *facts);
