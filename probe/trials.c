/* SPDX-License-Identifier: MIT */
/* What only a person's commands ask for: slurm-ib snapshot, and two checks of slurm-ib doctor. */
#include <errno.h>
#include <sys/mman.h>

#include "lib/base/clock.h"
#include "probe/answer.h"
#include "probe/libibverbs.h"
#include "probe/node/read.h"
#include "probe/process.h"
#include "probe/tasks.h"

enum {
	PKEYS_MAX = 128
};

struct file_list {
	struct arena *arena;
	struct text records;
};

static void add_file(void *context, const char *path)
{
	struct file_list *list = context;

	answer_add_value(list->arena, &list->records, path);
}

static void read_table(struct sysroot *root, const struct port *port, const char *table)
{
	struct strings entries =
		sysroot_list(root, PORT_DIRECTORY "/%s", port->device, port->number, table);

	FOR_EACH (entry, &entries)
		sysroot_text(root, PORT_DIRECTORY "/%s/%s", port->device, port->number, table,
			     *entry);
}

int list_files(struct sysroot *root, const struct probe_request *request)
{
	struct file_list list = { .arena = root->arena };
	struct node node;

	process_set_deadline(request->deadline - clock_now());
	root->on_read = add_file;
	root->on_read_context = &list;
	read_node(root, request, &node);
	FOR_EACH (port, &node.ports) {
		if (!port->manages_switches)
			read_table(root, port, "pkeys");
		if (port->link_layer == LINK_ETHERNET)
			read_table(root, port, "gids");
	}
	if (root->read_error)
		return answer_failure(root->arena, root->read_error);
	answer_part(root->arena, PART_VALUES, &list.records);
	return 0;
}

int list_pkeys(struct sysroot *root, const struct probe_request *request)
{
	struct text records = { 0 };

	process_set_deadline(request->deadline - clock_now());
	for (int i = 0; i < PKEYS_MAX; i++) {
		const char *pkey = sysroot_text(root, PORT_DIRECTORY "/pkeys/%d", request->device,
						request->port, i);

		if (!pkey)
			break;
		answer_add_value(root->arena, &records, pkey);
	}
	answer_part(root->arena, PART_VALUES, &records);
	return 0;
}

/* Returns 0, or an errno. The process's exit frees it all. */
static int register_memory(const struct verbs *verbs, const struct probe_request *request)
{
	struct ibv_device *device = verbs_find(verbs, request->device);

	if (!device)
		return verbs->open_device ? ENODEV : ELIBACC;

	void *memory = mmap(NULL, request->bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_context *context = memory == MAP_FAILED ? NULL : verbs->open_device(device);
	struct ibv_pd *domain = context ? verbs->alloc_pd(context) : NULL;
	if (domain && verbs->reg_mr(domain, memory, request->bytes, IBV_ACCESS_LOCAL_WRITE))
		return 0;
	return errno ? errno : EIO;
}

int try_registering(struct sysroot *root, const struct probe_request *request)
{
	struct text records = { 0 };

	process_set_deadline(request->deadline - clock_now());

	struct verbs verbs = verbs_load(root->arena);
	int error = register_memory(&verbs, request);
	answer_add_value(root->arena, &records, text_format(root->arena, "%d", error));
	answer_part(root->arena, PART_VALUES, &records);
	return 0;
}
