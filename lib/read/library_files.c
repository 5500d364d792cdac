/* SPDX-License-Identifier: MIT */
#include "lib/read/library_files.h"

#include <ctype.h>
#include <unistd.h>

enum {
	FILE_SIZE_MAX = 1 << 20,
	SETTINGS_MAX = 1024 /* in one file */
};

struct grammar {
	struct library_settings (*parse)(struct arena *arena, const char *text);
	const char *prefix; /* of the variable's name, but not in the file */
};

static const struct grammar ucx = { library_files_parse_ini, "" },
			    openmpi = { library_files_parse_ini, "OMPI_MCA_" },
			    nccl = { library_files_parse_nccl, "" };

/* UCX applies a section with one of these only on the machines that it describes. */
static bool is_filter(const char *line)
{
	return text_after(line, "CPU vendor") || text_after(line, "CPU model") ||
	       text_after(line, "Sys vendor") || text_after(line, "Product name");
}

/* What follows the '=', less blanks and a comment. */
static const char *ini_value(struct arena *arena, const char *at)
{
	size_t length = 0;

	at += strspn(at, " \t");
	while (!strchr("#\n", at[length]) &&
	       !(at[length] == ';' && isblank((unsigned char)*(at + length - 1))))
		length++;
	while (length && isspace((unsigned char)at[length - 1]))
		length--;
	return text_slice(arena, at, length);
}

static void add_line(struct arena *arena, struct library_settings *settings, const char *name,
		     const char *value, bool replaces)
{
	FOR_EACH (setting, settings) {
		if (text_is(setting->name, name)) {
			setting->value = replaces ? value : setting->value;
			return;
		}
	}
	if (settings->count < SETTINGS_MAX)
		PUSH(arena, settings, ((struct library_setting){ .name = name, .value = value }));
}

struct library_settings library_files_parse_ini(struct arena *arena, const char *text)
{
	struct library_settings settings = { 0 };
	bool filtered = false;

	if (text_after(text, "\xef\xbb\xbf"))
		text = text_after(text, "\xef\xbb\xbf");
	for (const char *line = text; *line; line += *line == '\n') {
		line += strspn(line, " \t");
		filtered = is_filter(line) || (filtered && *line != '[');

		size_t length = strcspn(line, "=#; \t\n");
		const char *equals = line + length + strspn(line + length, " \t");
		if (!filtered && length && *equals == '=')
			add_line(arena, &settings, text_slice(arena, line, length),
				 ini_value(arena, equals + 1), true);
		line = strchrnul(line, '\n');
	}
	return settings;
}

struct library_settings library_files_parse_nccl(struct arena *arena, const char *text)
{
	struct library_settings settings = { 0 };

	for (const char *line = text; *line; line += *line == '\n') {
		size_t length = strcspn(line, "=\n");
		const char *value = line + length + 1;

		if (*line != '#' && line[length] == '=')
			add_line(arena, &settings, text_slice(arena, line, length),
				 text_slice(arena, value, strcspn(value, "\n")), false);
		line = strchrnul(line, '\n');
	}
	return settings;
}

static struct library_settings read_file(const struct sysroot *root, const char *path,
					 const struct grammar *grammar)
{
	struct arena *arena = root->arena;
	struct contents file;

	if (file_read(arena, text_format(arena, "%s%s", root->directory, path), FILE_SIZE_MAX,
		      &file))
		return (struct library_settings){ 0 };

	struct library_settings settings = grammar->parse(arena, file.bytes);
	FOR_EACH (setting, &settings) {
		setting->name = text_format(arena, "%s%s", grammar->prefix, setting->name);
		setting->source = path;
	}
	return settings;
}

const char *library_files_search(const struct sysroot *root, const char *search_path,
				 const char *name)
{
	struct strings directories = text_split(root->arena, search_path ? search_path : "", ':');

	FOR_EACH (directory, &directories)
		if (**directory &&
		    access(text_format(root->arena, "%s%s/%s", root->directory, *directory, name),
			   F_OK) == 0)
			return *directory;
	return NULL;
}

static void add_users(const struct sysroot *root, const char *directory, const char *name,
		      const struct grammar *grammar, struct library_settings *settings)
{
	if (!directory || !*directory)
		return;

	struct library_settings found =
		read_file(root, text_format(root->arena, "%s%s", directory, name), grammar);
	FOR_EACH (setting, &found)
		PUSH(root->arena, settings, *setting);
}

void library_files_add_users(const struct sysroot *root, char *const *environment,
			     struct library_settings *settings)
{
	const char *home = environment_get(environment, "HOME");
	const char *nccl_file = environment_get(environment, "NCCL_CONF_FILE");
	/* In the order in which UCX prefers them. */
	const char *ucx_directories[] = {
		sysroot_is_live(root) ? "." : environment_get(environment, "PWD"),
		environment_get(environment, "UCX_CONFIG_DIR"),
		home,
	};

	for (size_t i = 0; i < LENGTH(ucx_directories); i++)
		add_users(root, ucx_directories[i], "/ucx.conf", &ucx, settings);
	/* A module's UCX keeps its settings beside its library. */
	add_users(root,
		  library_files_search(root, environment_get(environment, "LD_LIBRARY_PATH"),
				       "libucs.so.0"),
		  "/../etc/ucx/ucx.conf", &ucx, settings);
	add_users(root, home, OPENMPI_USER_FILE, &openmpi, settings);
	if (nccl_file && *nccl_file)
		add_users(root, nccl_file, "", &nccl, settings);
	else
		add_users(root, home, "/.nccl.conf", &nccl, settings);
}

/*
 * What counts in the site's files, and goes into a snapshot. The rest may be a distribution's
 * defaults, such as Debian's ban on UCX for osc.
 */
static bool is_heeded(const char *name)
{
	static const char *const names[] = {
		"UCX_NET_DEVICES",
		"UCX_TLS",
		"UCX_WARN_INVALID_CONFIG",
		"UCX_SOCKADDR_TLS_PRIORITY",
		"UCX_MAX_RNDV_RAILS",
		"UCX_IB_GID_INDEX",
		"NCCL_IB_HCA",
		"NCCL_SOCKET_IFNAME",
		"NCCL_IB_PKEY",
		"NCCL_IB_DISABLE",
		"NCCL_NET",
		"NCCL_IB_GID_INDEX",
		"NCCL_GRAPH_FILE",
		"NCCL_NET_FORCE_MERGE",
		"OMPI_MCA_pml",
		"OMPI_MCA_btl_tcp_if_exclude",
		"OMPI_MCA_btl_openib_if_exclude",
	};

	return strings_have(&(struct strings){ .at = (const char **)names, .count = LENGTH(names) },
			    name);
}

void library_files_add_sites(const struct sysroot *root, struct library_settings *settings)
{
	static const struct {
		const char *path;
		const struct grammar *grammar;
	} files[] = {
		{ "/etc/ucx/ucx.conf", &ucx },
		{ "/etc/nccl.conf", &nccl },
		{ OPENMPI_DEBIAN_FILE, &openmpi },
		{ OPENMPI_RHEL_FILE, &openmpi },
	};

	for (size_t i = 0; i < LENGTH(files); i++) {
		struct library_settings found = read_file(root, files[i].path, files[i].grammar);

		FOR_EACH (setting, &found) {
			setting->is_sites = true;
			if (is_heeded(setting->name))
				PUSH(root->arena, settings, *setting);
		}
	}
}
