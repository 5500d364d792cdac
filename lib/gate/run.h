/* SPDX-License-Identifier: MIT */
/* One run of slurm-ib-prolog, or of slurm-ib check: probe; lock, load, judge, save, unlock; act;
 * report. */
#pragma once

#include "lib/health/drain.h"
#include "lib/read/probe.h"
#include "lib/slurm/nodes.h"
#include "lib/state/baseline_dir.h"
#include "lib/state/state.h"

enum {
	WRITER_CALL_SECONDS = 20 /* for one read of a job's comment, and the write after it */
};

struct log_entry {
	enum severity severity;
	const char *line;
};

/* Its times are in clock_now's terms. */
struct run {
	/* The caller sets these. */
	struct arena *arena;
	struct sysroot root;
	struct config config;
	enum role role;
	bool records; /* in StateDir and BaselineDir */
	bool forgets; /* check --forget */
	bool can_stop_job;
	double started, deadline;
	double grace_ends; /* the wait for a link that may be coming up */
	double boot_ends;  /* the same in a boot's first check */
	const struct history
		*unsaved_history; /* of a run before this one, to go on from; or NULL */
	struct watched_job job;	  /* of a prolog or epilog; its id is 0 for a one-node job */

	/* What it has learned. */
	struct reading reading;
	const char *answer;	      /* the probe's, if this run has one that others may share */
	const struct trials *trials;  /* see struct reading */
	const char *selftest_problem; /* why that ended early, or NULL */
	struct baseline_file baseline_file;
	struct slurm slurm;
	struct slurm_view view;
	double asked_at, answered_at; /* about the node */
	enum answer is_roce;	      /* by the baseline, once a reading has differed from it */
	bool is_first, lock_was_busy;

	/* What has come of it. */
	struct situation situation;
	struct decision decision;
	struct history earlier_history;
	struct findings given_up; /* by check --forget */
	bool was_saved;
	bool is_record_optional;	  /* one try, and a failure is only logged */
	const char *state_problem;	  /* or NULL */
	const char *baseline_problem;	  /* only if it is new */
	bool has_drained;		  /* a node that was in service */
	struct watched_jobs jobs_to_tell; /* of a link that went down under them */
	struct watched_job job_to_record; /* or one with no incident */
	/* Kept until the run has acted, so that a stuck log prevents nothing. */
	struct {
		ARRAY_OF(struct log_entry);
	} log;
};

/* Reads the node, judges it, and saves the state. It asks Slurm what the decision needs. */
void run_check(struct run *run);
/* Brings the node's state in Slurm into line with the decision. Returns -1 if that failed. */
int run_act(struct run *run);

/* These tell a job's owner, once for the whole job. The line is "ID COUNT NODES". */
void notify_stopped_job(struct run *run, const char *line, const char *restarts);
void notify_running_jobs(struct run *run, const char *but_job);
/* About log2(place). Each turn has twice the nodes of the one before, so few go first. */
double turn_of(double place);

/* Two serve a pass before it decides, and the third before it saves. */
void run_warn_of_jobs(struct run *run, const struct watched_jobs *jobs);
int64_t run_recorded_since(const struct run *run, const struct state *state, bool is_writable);
void run_follow_jobs(struct run *run, struct state *state);
/* Starts a process that writes job_to_record to slurmdbd, and does not wait for it. */
void run_record_job(struct run *run);

void run_log(struct run *run, enum severity severity, const char *format, ...) PRINTF(3);
/* The same, unless the run before has logged that line. */
void run_log_once(struct run *run, struct standing *standing, enum severity severity,
		  const char *line);
/* Logs to syslog, and to stderr, which slurmd logs if we fail. */
void run_log_now(struct arena *arena, enum severity severity, const char *format, ...) PRINTF(3);
/* Logs the findings and what was kept. Then it writes the metrics. */
void run_report(struct run *run);

/* Returns the descriptor that holds StateDir's lock, or -1. Half of the probe's time is the most it
 * waits. */
int run_lock(struct run *run, struct store *store);
/* Sets the reading. With the fabric's queries, the caller must hold no lock. */
void run_probe(struct run *run, enum fabric_queries queries);
/* Sets the trials, by the ports of the decision's verdict. The caller must hold no lock. */
void run_selftest(struct run *run, bool measures);
/*
 * Jobs start many at once, so each reading is left in the lock's file for those that wait. This
 * takes one that began after that time, if there is one.
 */
bool run_take_reading(struct run *run, int lock, double after);
void run_leave_reading(struct run *run, int lock);
