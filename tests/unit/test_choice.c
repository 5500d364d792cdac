/* SPDX-License-Identifier: MIT */
/* Properties of the choice of ports, over random machines from fixed seeds. */
#include "lib/model/nearness.h"
#include "lib/model/pool.h"
#include "tests/unit/planning.h"

enum {
	MACHINES = 300
};

struct machine {
	uint64_t seed;
	struct node node;
	struct config config;
	int numa_count, cores_each, threads;
};

static int below(struct machine *machine, int limit)
{
	machine->seed = machine->seed * 6364136223846793005U + 1442695040888963407U;
	return (int)((machine->seed >> 33) % (uint64_t)limit);
}

static struct pci place(struct machine *machine, int bus)
{
	struct pci pci = { .numa = below(machine, machine->numa_count) };
	int pcie_switch = below(machine, 2);

	STORE(pci.address, text_format(ARENA, "0000:%02x:00.0", bus));
	STORE(pci.directory, text_format(ARENA, "sys/devices/pci0000:%02x/root%d/up%d/down%d/%s",
					 pci.numa, pcie_switch, pcie_switch, bus, pci.address));
	return pci;
}

static void add_processors(struct machine *machine)
{
	struct node *node = &machine->node;
	int each_socket = 1 << below(machine, 3);

	machine->numa_count = each_socket * (1 + below(machine, 2));
	machine->cores_each = 4 * (1 + below(machine, 6));
	machine->threads = 1 + below(machine, 2);
	for (int from = 0; from < machine->numa_count; from++) {
		PUSH(ARENA, &node->numa_nodes, ((struct numa_node){ from, machine->cores_each }));
		for (int to = 0; to < machine->numa_count; to++)
			PUSH(ARENA, &node->distances,
			     from == to				      ? 10
			     : from / each_socket == to / each_socket ? 12
								      : 32);
	}
	for (int thread = 0; thread < machine->threads; thread++)
		for (int core = 0; core < machine->numa_count * machine->cores_each; core++)
			PUSH(ARENA, &node->cpus,
			     ((struct cpu){ core / machine->cores_each,
					    core % machine->cores_each }));
}

static struct machine random_machine(int seed)
{
	struct machine machine = { .seed = (uint64_t)seed };
	int planes = 1 + below(&machine, 2), ports = 1 + below(&machine, 12);

	add_processors(&machine);
	for (int i = 0; i < ports; i++) {
		struct port *port = add_port(&machine.node, text_format(ARENA, "mlx5_%d", i));

		port->pci = place(&machine, 0x40 + i);
		port->subnet_prefix = (uint64_t)(i % planes);
		port->state = below(&machine, 8) ? PORT_ACTIVE : PORT_INIT;
		port->opens = below(&machine, 10) ? YES : NO;
		port->link_layer = below(&machine, 10) ? LINK_INFINIBAND : LINK_ETHERNET;
		port->rate = below(&machine, 8) ? 200 : 100;
	}
	for (int i = 0, gpus = below(&machine, 9); i < gpus; i++)
		PUSH(ARENA, &machine.node.gpus, (struct gpu){ .pci = place(&machine, i) });
	add_interface(&machine.node, "eth0", INTERFACE_ETHERNET, NO_PORT, "172.16.0.11");
	machine.config = config_of(text_format(
		ARENA, "ExcludeDevices=mlx5_%d Stacks=ucx,openmpi,nccl", below(&machine, 24)));
	candidates_mark(&machine.config, &machine.node);
	return machine;
}

static struct task task_on(const struct machine *machine, int rank, int first_core, int width)
{
	struct task task = { .placement.rank = rank };
	int cores = machine->numa_count * machine->cores_each;

	for (int thread = 0; thread < machine->threads; thread++)
		for (int core = first_core; core < first_core + width; core++)
			PUSH(ARENA, &task.placement.cpus, thread * cores + core % cores);
	return task;
}

static struct task random_task(struct machine *machine)
{
	int cores = machine->numa_count * machine->cores_each;
	struct task task = task_on(machine, below(machine, 16), below(machine, cores),
				   1 + below(machine, cores));

	for (int gpu = 0; gpu < (int)machine->node.gpus.count; gpu++)
		if (!below(machine, 4))
			PUSH(ARENA, &task.placement.gpus, gpu);
	return task;
}

static struct step step_on(const struct machine *machine, const char *options)
{
	struct step step = { .config = &machine->config,
			     .node = &machine->node,
			     .options = options_of(options) };

	plan_step(ARENA, &step);
	return step;
}

static struct step random_step(struct machine *machine)
{
	static const char *const options[] = {
		"",	   "devices=auto",	  "devices=cpu", "devices=all",
		"rails=1", "devices=all rails=2", "require"
	};

	return step_on(machine, options[below(machine, LENGTH(options))]);
}

static int ports_in_plane(const struct ports *ports, const struct port *member)
{
	int count = 0;

	FOR_EACH (port, ports)
		count += (*port)->subnet_prefix == member->subnet_prefix;
	return count;
}

TEST(a_task_never_gets_an_unusable_or_excluded_port)
{
	int given = 0;

	for (int seed = 0; seed < MACHINES; seed++) {
		struct machine machine = random_machine(seed);
		struct step step = below(&machine, 4) ? random_step(&machine)
						      : step_on(&machine, "devices=mlx5_*");
		struct task task = random_task(&machine);
		struct plan plan = plan_task(ARENA, &step, &task);

		FOR_EACH (port, &plan.ports) {
			assert_int_equal((*port)->state, PORT_ACTIVE);
			assert_int_equal((*port)->opens, YES);
			assert_int_equal((*port)->link_layer, LINK_INFINIBAND);
			assert_string_not_equal((*port)->device,
						machine.config.exclude_devices.at[0]);
			given++;
		}
	}
	assert_true(given > MACHINES);
}

TEST(a_task_gets_a_port_in_each_plane_and_no_more_than_its_rails)
{
	int with_two_planes = 0;

	for (int seed = 0; seed < MACHINES; seed++) {
		struct machine machine = random_machine(seed);
		struct pool pool = pool_of(ARENA, &machine.config, &machine.node);
		struct step step = random_step(&machine);
		struct task task = random_task(&machine);
		struct plan plan = plan_task(ARENA, &step, &task);

		FOR_EACH (member, &pool.ports)
			assert_in_range(ports_in_plane(&plan.ports, *member), 1,
					step.options->rails ? step.options->rails : 12);
		with_two_planes += step.offer.chooser.planes.count == 2;
	}
	assert_true(with_two_planes > MACHINES / 10);
}

static bool is_nearest_to_a_core(const struct machine *machine, const struct ports *pool,
				 const struct port *port)
{
	for (int numa = 0; numa < machine->numa_count; numa++) {
		bool nearest = true;

		FOR_EACH (other, pool)
			nearest &= (*other)->subnet_prefix != port->subnet_prefix ||
				   node_distance(&machine->node, numa, (*other)->pci.numa) >=
					   node_distance(&machine->node, numa, port->pci.numa);
		if (nearest)
			return true;
	}
	return false;
}

TEST(equal_tasks_that_fill_a_node_leave_no_nearest_port_idle)
{
	int checked = 0;

	for (int seed = 0; seed < MACHINES; seed++) {
		struct machine machine = random_machine(seed);
		struct step step = step_on(&machine, "devices=auto");
		int cores = machine.numa_count * machine.cores_each, width;
		struct ports used = { 0 };

		do
			width = 1 + below(&machine, cores);
		while (cores % width || (machine.cores_each % width && width % machine.cores_each));
		for (int rank = 0; rank < cores / width; rank++) {
			struct task task = task_on(&machine, rank, rank * width, width);
			struct plan plan = plan_task(ARENA, &step, &task);

			FOR_EACH (port, &plan.ports)
				PUSH(ARENA, &used, *port);
		}
		FOR_EACH (port, &step.offer.ports) {
			if (is_nearest_to_a_core(&machine, &step.offer.ports, *port) &&
			    !ports_have(&used, *port))
				fail_msg("seed %d: %s is idle under tasks of %d cores", seed,
					 (*port)->name, width);
			checked++;
		}
	}
	assert_true(checked > MACHINES);
}

TEST(the_gpus_together_use_every_port_that_is_nearest_to_one)
{
	for (int seed = 0; seed < MACHINES; seed++) {
		struct machine machine = random_machine(seed);
		struct step step = step_on(&machine, "devices=auto");
		struct task task = { 0 };

		for (int gpu = 0; gpu < (int)machine.node.gpus.count; gpu++)
			PUSH(ARENA, &task.placement.gpus, gpu);

		struct plan plan = plan_task(ARENA, &step, &task);
		FOR_EACH (gpu, &machine.node.gpus) {
			struct ports nearest =
				nearest_to_gpu(ARENA, &machine.node, gpu, &step.offer.ports);

			FOR_EACH (port, &nearest)
				assert_true(ports_have(&plan.ports, *port));
		}
	}
}

TEST(planning_twice_changes_nothing)
{
	static const char *const users[] = { "HOME=/",
					     "UCX_TLS=tcp",
					     "UCX_TLS=rc,sm",
					     "UCX_NET_DEVICES=eth0",
					     "UCX_NET_DEVICES=mlx5_0:1 UCX_TLS=^ib",
					     "OMPI_MCA_pml=ob1" };

	for (int seed = 0; seed < MACHINES; seed++) {
		struct machine machine = random_machine(seed);
		struct step step = random_step(&machine);
		struct task task = random_task(&machine);

		step.batch = !below(&machine, 4);
		task.environment = environment_of(users[below(&machine, LENGTH(users))]);

		struct plan first = plan_task(ARENA, &step, &task);
		char **once = applied(task.environment, &first.changes);
		task.environment = once;

		struct plan second = plan_task(ARENA, &step, &task);
		FOR_EACH (change, &second.changes) {
			const char *before = environment_get(once, change->name);

			if (before != change->value && !text_is(before, change->value))
				fail_msg("seed %d: %s changes again", seed, change->name);
		}
		assert_string_equal(ports_format(ARENA, &first.ports),
				    ports_format(ARENA, &second.ports));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_task_never_gets_an_unusable_or_excluded_port),
		RUN(a_task_gets_a_port_in_each_plane_and_no_more_than_its_rails),
		RUN(equal_tasks_that_fill_a_node_leave_no_nearest_port_idle),
		RUN(the_gpus_together_use_every_port_that_is_nearest_to_one),
		RUN(planning_twice_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
