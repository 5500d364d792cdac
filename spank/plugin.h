/* SPDX-License-Identifier: MIT */
/* What the plugin's hooks share. Each srun, sbatch, salloc and slurmstepd has one of its own. */
#pragma once

#include <slurm/spank.h>
#include <stdatomic.h>

#include "lib/plan/ending.h"
#include "lib/plan/traffic.h"
#include "lib/read/watcher.h"

#define QUIET_VARIABLE "SLURM_IB_QUIET"

/* Memory that a step's tasks on this node share until they exec. */
struct shared {
	/* The findings that one of them has printed. */
	atomic_uint printed[32];
	/* A task was refused, maybe on this node alone, so ranks on other nodes would wait. */
	atomic_bool must_cancel_step;
	/* For the end: the ports that tasks have taken, as bits by their place in the offer. */
	atomic_uint_least64_t taken;
};

/* Where a socket waits between two hooks: see parked_socket.c. */
struct parking {
	bool is_open;
	int ends[2];
};

enum step_phase {
	STEP_UNPLANNED, /* memory ran out, or it has no tasks */
	STEP_READING,
	STEP_PREPARED, /* the node is read, or setup_error says why it is not */
	STEP_PLANNED,
};

struct plugin {
	struct arena arena;
	spank_t spank;
	const char *config_path, *sysroot; /* from plugstack.conf */
	struct options options;
	bool compared_options;

	/* In slurmstepd only. */
	enum step_phase phase;
	struct findings config_warning, setup_error;
	uint32_t job_id, step_id, nodes, node_id, local_tasks;
	bool is_script; /* a batch script, or the shell of an interactive step */
	bool job_spans_nodes;
	bool is_quiet; /* its warnings go only to the log */
	const char *command;
	struct config config;
	struct probe_process probe;
	struct node node;
	struct vpds new_vpds; /* that the probe has read, and root is still to save */
	struct step step;
	struct shared *shared;
	struct text task_pids; /* with commas between */
	uint32_t forked_tasks, exited_tasks;
	bool is_watched; /* its links and TCP are; --ib-report has a watcher in any case */
	struct watcher watcher;
	struct parking parking; /* for the watcher's socket */
	struct ending ending;
	int syslog; /* a socket, or 0 */
};

/* Each of these is the body of a hook, and may run out of memory: see arena.h. */
void submit_prepare_allocation(struct plugin *plugin);
void submit_choose_fence(struct plugin *plugin);
void submit_pass_on_quiet(struct plugin *plugin);
void het_options_compare(struct plugin *plugin);
void network_pass_on(struct plugin *plugin);
void step_prepare(struct plugin *plugin);
void step_plan(struct plugin *plugin);
void step_after_fork(struct plugin *plugin);
void step_cancel_if_refused(struct plugin *plugin);
void memlock_force(struct plugin *plugin);
void task_apply_plan(struct plugin *plugin);
void watch_after_task(struct plugin *plugin);

/* context.c: what Slurm and the system say of this step or command. */
/* Fills in the step's ids, size and command. */
void context_describe_step(struct plugin *plugin);
/* Fills in what depends on the node's name, and on the environment that the step inherited. */
void context_describe_job(struct plugin *plugin, const struct environment *environment);
bool step_is_batch(uint32_t step_id);
char *const *step_environment(const struct plugin *plugin);
void step_change_environment(const struct plugin *plugin, const struct changes *changes);
/* On the submit host: NUL-separated words; none if they cannot be read. */
struct contents context_command_line(struct arena *arena);

/* Notes why no ports are chosen. That refuses only a step with --ib-require. */
void step_note_setup_error(struct plugin *plugin, enum finding_id id, const char *what,
			   const char *problem);

/* Slurm tells a plugin nothing of --network, so network_pass_on picks it up where it was typed. */
const char *network_of_task(struct plugin *plugin);

/* These two serve a task and salloc's shell alike. */
struct memlock memlock_of_process(char *const *environment);
int memlock_raise(const struct memlock *memlock);
/* Reads the configuration files of UCX, Open MPI and NCCL: the site's, and maybe the user's. */
void task_read_settings(struct plugin *plugin, struct task *task, bool with_users);

/* watch.c, in the order of the calls. */
void watch_prepare(struct plugin *plugin);
void watch_start(struct plugin *plugin);
void watch_note_task(struct plugin *plugin, const struct plan *plan);

/* Only slurmstepd itself may open it. Closing it also closes a socket that still waits there. */
void parking_open(struct parking *parking);
/* It closes fd. */
void parking_put(const struct parking *parking, int fd);
/* Returns -1 if no socket waits there. */
int parking_take(const struct parking *parking);
void parking_close(const struct parking *parking);

/* A line to the user. */
void log_user(const char *line);
/* On the submit host. */
void log_user_warning(struct plugin *plugin, const struct finding *finding);
/* Prints each finding once in the step, or once on the node, however many tasks have it. */
void log_user_findings(struct plugin *plugin, const struct findings *findings);

/* Connects early, since a task's container may have no /dev/log. */
void syslog_connect(struct plugin *plugin);
void syslog_finding(struct plugin *plugin, const struct finding *finding);

/* Ends the task. No other refusal works when the plugin is optional and also never drains. */
void refuse_task(void) __attribute__((noreturn));
