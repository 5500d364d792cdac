/* SPDX-License-Identifier: MIT */
/* One task's plan: its ports, then memlock, then each stack's variables. */
#include <limits.h>

#include "lib/plan/plan.h"
#include "lib/plan/stacks.h"

static struct offer allowed_offer(struct arena *arena, const struct step *step,
				  const struct task *task)
{
	const struct offer *offer = &step->offer;
	struct offer allowed = { 0 };

	if (step->map.count && !step->batch)
		offer = &step->map.at[(size_t)task->placement.rank % step->map.count];
	if (!task->denied.count)
		return *offer;
	FOR_EACH (port, &offer->ports)
		if (!ports_have(&task->denied, *port))
			PUSH(arena, &allowed.ports, *port);
	allowed.chooser = chooser_for(arena, step->node, &allowed.ports);
	return allowed;
}

static const char *reason(struct arena *arena, const struct step *step,
			  const struct placement *task)
{
	if (step->mode == DEVICES_LIST || (step->mode == DEVICES_MAP && step->batch))
		return "named by --ib-devices";
	if (step->mode == DEVICES_MAP)
		return text_format(arena, "entry %zu of map_hca",
				   (size_t)task->rank % step->map.count + 1);
	if (step->batch)
		return "the whole pool, as it may start mpirun";
	if (step->mode == DEVICES_ALL)
		return "the whole pool";
	if (step->offer.ports.count == 1)
		return "the only port in the pool";
	if (step->mode == DEVICES_AUTO && task->gpus.count)
		return text_format(arena, "nearest to GPU %s", numbers_format(arena, &task->gpus));
	return text_format(arena, "%snearest to CPU %s",
			   task->alone ? "" : "its share of the ports ",
			   numbers_format(arena, &task->cpus));
}

/* A user who asks UCX to stripe over N ports gets the N nearest as well. */
static bool add_rails_for_ucx(const struct stacks *stacks, const struct offer *offer,
			      struct ports *ports)
{
	const struct options *options = stacks->step->options;
	const char *value = stacks_setting(stacks, "UCX_MAX_RNDV_RAILS").value;
	int rails;

	if (!stacks->step->is_steered || options->given[OPTION_DEVICES] || options->rails ||
	    !value || number_parse_int(value, INT_MAX, &rails) || (size_t)rails <= ports->count)
		return false;

	struct ports nearest = choose_ports(stacks->arena, &offer->chooser, DEVICES_ALL, rails,
					    &stacks->task->placement);
	size_t before = ports->count;
	FOR_EACH (port, &nearest)
		if (!ports_have(ports, *port) && ports->count < (size_t)rails)
			PUSH(stacks->arena, ports, *port);
	ports_tidy(ports);
	return ports->count > before;
}

static void warn_of_stalled_driver(const struct stacks *stacks)
{
	const struct step *step = stacks->step;

	if (step->node->facts.gpu_driver_stalled && step->is_steered && !step->batch &&
	    step->mode == DEVICES_AUTO && stacks->task->has_gpu &&
	    !stacks->task->placement.gpus.count)
		finding_add(
			stacks->arena, stacks->findings, SEVERITY_WARNING, FINDING_PROBE_TIMEOUT,
			"GPUs",
			"their driver did not answer in time, so tasks get the ports nearest to "
			"their CPUs; if that lasts, tell an administrator");
}

static void give_ports(const struct stacks *stacks, struct plan *plan)
{
	struct arena *arena = stacks->arena;
	const struct step *step = stacks->step;
	const struct task *task = stacks->task;
	struct offer offer = allowed_offer(arena, step, task);
	int rails = step->batch ? 0 : step->options->rails;

	plan->ports = choose_ports(arena, &offer.chooser, step->batch ? DEVICES_ALL : step->mode,
				   rails, &task->placement);
	if (plan->ports.count) {
		plan->why = reason(arena, step, &task->placement);
		warn_of_stalled_driver(stacks);
		if (rails)
			plan->why = text_format(arena, "%s, at most %d in each plane", plan->why,
						rails);
		if (add_rails_for_ucx(stacks, &offer, &plan->ports))
			plan->why = text_format(arena, "%s, and more for UCX_MAX_RNDV_RAILS",
						plan->why);
		return;
	}
	finding_add(
		arena, &plan->findings,
		options_insist(step->options) ? SEVERITY_CRITICAL : SEVERITY_WARNING,
		FINDING_NO_USABLE_PORT, "task",
		"this task may not open %s, so it has no RDMA; check the modes in /dev/infiniband, "
		"the job's device cgroup, and that a container has that directory",
		ports_format(arena, &task->denied));
}

static void hint_at_network_option(struct arena *arena, const struct task *task,
				   struct findings *findings)
{
	const char *name = task->network ? strcasestr(task->network, "DEVNAME=") : NULL;

	if (!name)
		return;
	name += strlen("DEVNAME=");
	finding_add(arena, findings, SEVERITY_WARNING, FINDING_NETWORK_DEVNAME, "--network",
		    "--network=DEVNAME selects nothing in Slurm; use --ib-devices=%s or "
		    "--ib-devices=auto",
		    text_quoted(arena, text_slice(arena, name, strcspn(name, ", \t\r\n\"'"))))
		->whole_step = true;
}

static void settle_memlock(struct stacks *stacks, struct plan *plan)
{
	const struct step *step = stacks->step;
	struct memlock_verdict verdict =
		memlock_judge(stacks->arena, step->config, stacks->task->memlock,
			      step->kind == STEP_REQUIRED, &plan->findings);

	plan->raise_memlock = verdict.raise;
	stacks->memlock_low = verdict.low;
}

static void run_stack_rules(struct stacks *stacks)
{
	if (stacks->step->stacks & STACK_IPOIB)
		stacks->ipoib = stack_ipoib_interface(stacks);
#define APPLY(NAME, word, variables) stack_##word(stacks);
	STACK_TABLE(APPLY, )
}

/* The same rules judge a step that is not steered. What they would set there is dropped. */
static void set_variables(struct stacks *stacks, struct plan *plan)
{
	struct environment *environment = stacks->environment;
	struct environment dropped = environment_from(stacks->arena, environment->inherited);
	bool is_steered = stacks->step->is_steered;

	environment_change(environment, PORTS_VARIABLE, ports_format(stacks->arena, &plan->ports));
	stacks->environment = is_steered ? environment : &dropped;
	run_stack_rules(stacks);
	stacks->environment = environment;
	if (!is_steered)
		plan->why = text_format(stacks->arena,
					"%s; the step is not steered, so its libraries choose",
					plan->why);
	plan->used = stacks->users_ports.count ? stacks->users_ports
		     : is_steered	       ? plan->ports
					       : stacks->step->offer.ports;
}

struct plan plan_task(struct arena *arena, const struct step *step, const struct task *task)
{
	struct environment environment = environment_cleaned(arena, task->environment);
	struct plan plan = { .why = step->why_not };
	struct stacks stacks = { .arena = arena,
				 .step = step,
				 .task = task,
				 .environment = &environment,
				 .findings = &plan.findings };

	FOR_EACH (finding, &step->findings)
		PUSH(arena, &plan.findings, *finding);
	if (!step->options->given[OPTION_DEVICES])
		hint_at_network_option(arena, task, &plan.findings);
	if (step->offer.ports.count)
		give_ports(&stacks, &plan);
	stacks.ports = plan.ports;
	if (task->memlock && (plan.ports.count || (step->is_unread && openmpi_lifts_ban(&stacks))))
		settle_memlock(&stacks, &plan);
	if (plan.ports.count)
		set_variables(&stacks, &plan);
	openmpi_settle_ban(&stacks);
	if (findings_worst(&plan.findings) == SEVERITY_CRITICAL)
		return (struct plan){ .why = "refused", .findings = plan.findings };

	environment_record_options(&environment, step->mode == DEVICES_NONE ? &(struct options){ 0 }
									    : step->options);
	plan.changes = environment.changes;
	return plan;
}
