/* SPDX-License-Identifier: MIT */
/* How near a port is to a GPU or to a set of CPUs. A smaller distance is nearer. */
#pragma once

#include "lib/model/node.h"

/* The function through which the port's card reaches GPUs. */
const struct pci *nearness_gpu_side(const struct port *port);
int nearness_to_gpu(const struct node *node, const struct gpu *gpu, const struct port *port);
/* They share a PCIe switch, or the port has Data Direct under the GPU's host bridge. */
bool nearness_is_beside(const struct gpu *gpu, const struct port *port);
/* The least NUMA distance from any of these NUMA nodes, which are indices. */
int nearness_to_numa(const struct node *node, const struct numbers *numa, const struct port *port);

/* Those of the ports that are nearest to the GPU. */
struct ports nearest_to_gpu(struct arena *arena, const struct node *node, const struct gpu *gpu,
			    const struct ports *ports);

/* The length of the start of the directory that names the device's outermost PCIe switch, or 0. */
size_t nearness_switch_length(const struct pci *pci);
/* The directories of the bridges between a device and a switch that it shares with another. */
struct strings nearness_bridges_toward(struct arena *arena, const struct pci *from,
				       const struct pci *to);
