/* SPDX-License-Identifier: MIT */
/* One reading of the traffic counters of ports and interfaces. */
#pragma once

#include "lib/model/node.h"

enum network {
	NETWORK_RDMA,
	NETWORK_IPOIB,
	NETWORK_ETHERNET,
};

enum {
	SENT,
	RECEIVED,
	DIRECTIONS
};

enum strain {
	STRAIN_ERRORS,
	STRAIN_RETRIES, /* each driver has only some of these counters */
	STRAIN_WAITING, /* in ticks, whose length depends on the card */
};

/* What --ib-report adds of a port: each counter's file, and the value at which it sticks. */
/* clang-format off */
#define STRAIN_TABLE(ROW) \
	ROW(ERRORS, counters, symbol_error, UINT16_MAX) \
	ROW(ERRORS, counters, port_rcv_errors, UINT16_MAX) \
	ROW(ERRORS, counters, link_error_recovery, UINT8_MAX) \
	ROW(ERRORS, counters, local_link_integrity_errors, 15) \
	ROW(ERRORS, counters, excessive_buffer_overrun_errors, 15) \
	ROW(RETRIES, hw_counters, local_ack_timeout_err, NO_COUNT) /* mlx5 */ \
	ROW(RETRIES, hw_counters, roce_adp_retrans, NO_COUNT)      /* mlx5 on RoCE */ \
	ROW(RETRIES, hw_counters, sq_num_to, NO_COUNT)             /* mlx4 */ \
	ROW(RETRIES, hw_counters, completer_retry_err, NO_COUNT)   /* Soft-RoCE */ \
	ROW(WAITING, counters, port_xmit_wait, UINT32_MAX)
/* clang-format on */

enum strain_counter {
#define AS_STRAIN_COUNTER(strain, directory, file, maximum) STRAIN_##file,
	STRAIN_TABLE(AS_STRAIN_COUNTER) STRAIN_COUNTERS,
#undef AS_STRAIN_COUNTER
};

struct meter {
	char name[72];
	enum network network;
	/*
	 * The other meter that sees the same bytes: an IPoIB interface's port, Soft-RoCE's
	 * interface.
	 */
	char shares[72];
	/* What one count is worth in bytes. For Soft-RoCE, which counts packets, at most. */
	uint64_t unit;
	uint64_t counts[DIRECTIONS];	  /* or NO_COUNT */
	uint64_t strain[STRAIN_COUNTERS]; /* or NO_COUNT */
};

/* A meter of which nothing has been read. */
static inline struct meter meter_unread(enum network network)
{
	struct meter meter = { .network = network, .counts = { NO_COUNT, NO_COUNT } };

	for (int i = 0; i < STRAIN_COUNTERS; i++)
		meter.strain[i] = NO_COUNT;
	return meter;
}

struct meters {
	ARRAY_OF(struct meter);
};

/* What has happened to one port while a step ran. */
struct link_events {
	char port[72];
	enum port_state state; /* at the end */
	bool is_gone;
	bool went_down;
	bool ran_out_of_retries; /* some connection through it did, of whichever job */
	char card_fault[48];
};

/* What was seen on one node between a step's start and its end. */
struct observation {
	struct {
		ARRAY_OF(struct link_events);
	} links;
	struct meters before, after; /* only where traffic is measured */
	uint64_t tcp[DIRECTIONS];    /* its own bytes, to and from the job's other nodes */
	bool is_whole;		     /* the counters were read at both ends */
	bool is_late;		     /* a read hung, so nothing else is known */
};
