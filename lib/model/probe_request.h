/* SPDX-License-Identifier: MIT */
/* What a caller asks of slurm-ib-probe. It goes to the probe's standard input, as records. */
#pragma once

#include "lib/model/node_records.h"
#include "lib/model/options.h"

/* The probe's one argument. */
enum probe_task {
	TASK_NODE,     /* describe the node */
	TASK_WATCH,    /* follow a step, until the standard input ends */
	TASK_FILES,    /* list the files that describe the node, for a snapshot */
	TASK_PKEYS,    /* list the start of a port's partition table */
	TASK_REGISTER, /* register memory with a device, and give the errno */
	TASK_SELFTEST, /* write between the ports of the request */
};

extern const char *const probe_task_names[];

/* Each read of a port's state, rate, counter or key calls the firmware, so callers choose. */
enum profile {
	PROFILE_STEP,	/* what the choice of a task's ports needs */
	PROFILE_HEALTH, /* what a verdict needs */
	PROFILE_FULL,	/* both, and of every port, whatever ib.conf excludes */
};

enum fabric_queries {
	QUERIES_NONE, /* use only the answers that a health check has saved */
	QUERIES_DUE,
	QUERIES_ALL,
};

/* What makes a step's plan need more of the node than its candidate ports. */
struct step_needs {
	bool gpus;
	bool rails;	  /* it has GPUs, and is refused if they have no rails */
	bool cores;	  /* several tasks share out the ports */
	bool all_states;  /* a list of the job's may name any port */
	bool other_rates; /* NCCL could prefer the ports of the other link layer */
};

/* devlink answers at once, unless a firmware update or a reload holds its lock. */
#define DEVLINK_SECONDS 0.5

enum {
	EVENTS_SECONDS = 2, /* for the kernel log */
	FABRIC_SECONDS = 3, /* for all queries, and closing the ports */
	/* For the names of a step's peers. A name server that is down takes ten seconds to fail. */
	WATCH_TCP_SECONDS = 2
};

struct watch_request {
	const char *ports;     /* those whose links are watched, with commas between */
	bool measures;	       /* the node's traffic */
	bool reports;	       /* also its ports' errors, retries and waiting */
	uint64_t uid, gid;     /* of the job */
	const char *tasks;     /* their pids, with commas between */
	uint64_t job_id;       /* for a script, whose steps' sockets count too; else 0 */
	const char *job_nodes; /* a host list; NULL to watch no TCP */
};

struct probe_request {
	enum probe_task task;
	const struct config *config;
	enum profile profile;
	enum fabric_queries queries;
	struct step_needs needs;
	enum answer is_roce; /* by the baseline, where the caller knows it better than StateDir */
	bool for_job; /* it leaves the job's cgroups, and does not start beside a stuck probe */
	bool forgets_cables;		 /* it uses nothing that was saved of the fabric */
	bool forgets;			 /* it finds the link layer anew */
	bool keeps_state;		 /* the caller may write in StateDir */
	double deadline;		 /* for the fabric's queries, in clock_now's terms */
	const char *sysroot, *node_name; /* probe_request_format fills these in */
	const struct node *node; /* to watch or test; only its ports and interfaces are sent */
	struct watch_request watch;
	bool measures; /* TASK_SELFTEST: bandwidth too */
	/* For TASK_PKEYS and TASK_REGISTER. */
	const char *device;
	int port;
	uint64_t bytes;
};

extern const struct field probe_request_fields[];

#define PROBE_REQUEST_END "\nend\n"

const char *probe_request_format(struct arena *arena, const struct probe_request *request,
				 const char *sysroot);

struct step_needs step_needs_of(const struct config *config, const struct options *options,
				char *const *environment, bool has_gpus, bool has_several_tasks);
