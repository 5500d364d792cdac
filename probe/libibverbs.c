/* SPDX-License-Identifier: MIT */
#include "probe/libibverbs.h"

#include <dlfcn.h>
#include <errno.h>

#include "lib/base/file.h"

struct verbs verbs_load(struct arena *arena)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL);
	struct verbs verbs = { 0 };
	bool is_whole = library;

#define LOAD(name)                                                                                 \
	is_whole = is_whole && (verbs.name = (__typeof__(verbs.name))dlvsym(library, "ibv_" #name, \
									    "IBVERBS_1.1"));
	VERB_TABLE(LOAD)
	if (!is_whole)
		return (struct verbs){ .problem = "libibverbs cannot be loaded: install "
						  "libibverbs1 and ibverbs-providers" };
	errno = 0;
	verbs.devices = verbs.get_device_list(NULL);
	/* The library skips a device or a provider if it runs out of memory or descriptors. */
	verbs.shortage = file_error_is_shortage(errno) ? errno : 0;
	if (!verbs.devices)
		verbs.problem = text_format(arena, "libibverbs cannot list the devices: %s",
					    strerror(errno));
	return verbs;
}

struct ibv_device *verbs_find(const struct verbs *verbs, const char *name)
{
	for (struct ibv_device **device = verbs->devices; device && *device; device++)
		if (text_is(verbs->get_device_name(*device), name))
			return *device;
	return NULL;
}

/* The exported call fills in the start of the struct, as far as its flags. */
int verbs_query_port(const struct verbs *verbs, struct ibv_context *context, int number,
		     struct ibv_port_attr *attributes)
{
	*attributes = (struct ibv_port_attr){ 0 };
	return verbs->query_port(context, (uint8_t)number,
				 (struct _compat_ibv_port_attr *)attributes);
}
