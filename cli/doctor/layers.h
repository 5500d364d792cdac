/* SPDX-License-Identifier: MIT */
/*
 * The layers that slurm-ib doctor checks. Each has a file, with a function that reads its facts and
 * a pure one that judges them. None changes anything, or waits without a deadline.
 */
#pragma once

#include "cli/doctor/facts.h"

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
/* An image of the bridge's configuration space with only its ACS bits, and so no serial number. */
struct contents acs_image(struct arena *arena, const struct switch_port *bridge);
/* The prolog's verdict on this host, less what a login node need not meet. */
struct findings fabric_health(struct arena *arena, const struct stack_facts *facts);
/* For a key of slurm.conf, such as Epilog. It needs only the facts' slurm_config. */
struct hook setup_read_hook(struct arena *arena, const struct stack_facts *facts, const char *key);
/* "any member of group 100 may write /etc/slurm/ib.conf", or NULL. */
const char *setup_config_writers(struct arena *arena, const char *path);
