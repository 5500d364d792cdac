/* SPDX-License-Identifier: MIT */
/* What many nodes share is not the node's own fault. */
#pragma once

#include "lib/health/hold.h"

/* An outage: so many other nodes are drained for the same port, within so many seconds. */
enum {
	SHARED_NODES = 3,
	SHARED_SECONDS = 5 * MINUTE
};

/* Whether the node that we hold should look at the others now. */
bool peers_look_is_due(const struct observer *observer);
/* Before the rules run: notes an outage that others share, and pardons its flaps. */
void peers_apply_outage(struct observer *observer);
/* Between the rules and the weighing: accepts a change to the fleet, and plans the next look. */
void peers_apply_fleet(struct observer *observer);
/* Pardons an outage on a node that MaxDrained keeps from the drain which it would share. */
void peers_pardon_capped(struct observer *observer);
/* Whether we hold as many nodes as MaxDrained allows. */
bool peers_fill_cap(const struct observer *observer);
