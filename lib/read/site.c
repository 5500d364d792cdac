/* SPDX-License-Identifier: MIT */
/* What the site has set in the files of UCX, Open MPI and NCCL, which a variable would override. */
#include <ctype.h>

#include "lib/read/openmpi.h"
#include "lib/read/read.h"

static const struct {
	const char *file;
	const char *prefix; /* of the variable's name, but not in the file */
	const char *names[6];
} site_files[] = {
	{ "etc/ucx/ucx.conf", "", { "UCX_NET_DEVICES", "UCX_TLS", "UCX_WARN_INVALID_CONFIG" } },
	{ "etc/nccl.conf",
	  "",
	  { "NCCL_IB_HCA", "NCCL_SOCKET_IFNAME", "NCCL_IB_PKEY", "NCCL_IB_DISABLE", "NCCL_NET" } },
	{ OPENMPI_DEBIAN_FILE,
	  "OMPI_MCA_",
	  { "pml", "btl_tcp_if_exclude", "btl_openib_if_exclude" } },
	{ OPENMPI_RHEL_FILE,
	  "OMPI_MCA_",
	  { "pml", "btl_tcp_if_exclude", "btl_openib_if_exclude" } },
};

/* UCX applies a section with one of these only on the machines that it describes. */
static bool is_filter(const char *line)
{
	return text_after(line, "CPU vendor") || text_after(line, "CPU model") ||
	       text_after(line, "Sys vendor") || text_after(line, "Product name");
}

static const char *value_of(struct arena *arena, const char *line, const char *name)
{
	const char *at = text_after(line, name);

	if (!at || !(at = text_after(at + strspn(at, " \t"), "=")))
		return NULL;
	at += strspn(at, " \t");

	size_t length = 0;
	while (!strchr("#\n", at[length]) &&
	       !(at[length] == ';' && isblank((unsigned char)*(at + length - 1))))
		length++;
	while (length && isspace((unsigned char)at[length - 1]))
		length--;
	return text_slice(arena, at, length);
}

const char *site_file_value(struct arena *arena, const char *text, const char *name)
{
	const char *last = NULL;
	bool filtered = false;

	for (const char *line = text; *line; line += *line == '\n') {
		line += strspn(line, " \t");
		filtered = is_filter(line) || (filtered && *line != '[');

		const char *value = filtered ? NULL : value_of(arena, line, name);
		last = value ? value : last;
		line = strchrnul(line, '\n');
	}
	return last;
}

void read_site_variables(struct sysroot *root, struct node *node)
{
	for (size_t i = 0; i < LENGTH(site_files); i++) {
		struct contents file;

		if (sysroot_private(root, &file, "%s", site_files[i].file))
			continue;
		for (const char *const *name = site_files[i].names; *name; name++) {
			const char *value = site_file_value(root->arena, file.bytes, *name);
			struct site_variable variable = { 0 };

			if (!value)
				continue;
			STORE(variable.name,
			      text_format(root->arena, "%s%s", site_files[i].prefix, *name));
			STORE(variable.file, site_files[i].file);
			STORE(variable.value, value);
			PUSH(root->arena, &node->site_variables, variable);
		}
	}
}

bool nccl_file_names_ports(struct arena *arena, char *const *environment)
{
	const char *path = environment_get(environment, "NCCL_CONF_FILE");
	const char *home = environment_get(environment, "HOME");
	struct contents file;

	if (!path && home)
		path = text_format(arena, "%s/.nccl.conf", home);
	return path && file_read(arena, path, CONFIG_SIZE_MAX, &file) == 0 &&
	       site_file_value(arena, file.bytes, "NCCL_IB_HCA");
}
