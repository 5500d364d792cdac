/* SPDX-License-Identifier: MIT */
/* What labhca.ko and labhcad tell each other through /dev/labhca: one message a read or write. */
#pragma once

#include <linux/types.h>

enum {
	LAB_CARDS_MAX = 8,
	LAB_MAD_BYTES = 256
};

enum lab_kind {
	LAB_ADD_CARD, /* to the module */
	LAB_WIRE,     /* a datagram that leaves or reaches the port */
	LAB_FIRMWARE, /* a request to the card itself, or its reply */
	LAB_MANAGER,  /* to the daemon: a subnet manager has started or ended on the port */
};

enum lab_mode {
	LAB_ORDINARY,
	LAB_REFUSES_SMPS, /* as mlx5 without has_smi */
	LAB_NEEDS_GRH,	  /* as an mlx5 virtual function */
	LAB_NO_QP0,	  /* as a multi-plane port */
};

struct lab_message {
	__u32 kind, card;
	__u32 mode;	  /* for LAB_ADD_CARD */
	__u32 is_manager; /* for LAB_MANAGER */
	/* For LAB_WIRE. */
	__u32 qp, peer_qp, peer_lid;
	__u32 pkey_index, service_level;
	__u64 peer_guid; /* from the global route header, or 0 */
	__u8 mad[LAB_MAD_BYTES];
};
