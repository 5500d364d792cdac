/* SPDX-License-Identifier: MIT */
#include "lib/read/openmpi.h"

#include <fnmatch.h>
#include <unistd.h>

#include "lib/model/config.h"
#include "lib/read/library_files.h"

static const char *with_origin(struct arena *arena, const char *search_path, const char *program)
{
	struct strings directories = text_split(arena, search_path, ':');

	FOR_EACH (directory, &directories) {
		const char *rest = text_after(*directory, "$ORIGIN");

		if (rest)
			*directory = text_beside(arena, program, text_format(arena, ".%s", rest));
	}
	return text_join(arena, &directories, ":");
}

/* Open MPI 3 to 5 have the version 40, where MPICH and its kin have 12. */
static const char *openmpi_library(const struct linkage *linkage)
{
	FOR_EACH (library, &linkage->libraries)
		if (fnmatch("libmpi*.so.40", *library, 0) == 0 ||
		    text_after(*library, "libprrte.so.") || text_is(*library, "libopen-rte.so.40"))
			return *library;
	return NULL;
}

static const char *pml_in(struct arena *arena, const char *path)
{
	struct contents file;

	if (file_read(arena, path, CONFIG_SIZE_MAX, &file))
		return NULL;

	struct library_settings settings = library_files_parse_ini(arena, file.bytes);
	const struct library_setting *pml = library_settings_find(&settings, "pml");
	return pml ? pml->value : NULL;
}

/* An Open MPI outside the system's directories has a file of its own. */
static const char *site_pml(struct sysroot *root, const char *library_directory)
{
	struct arena *arena = root->arena;

	if (library_directory && !text_after(library_directory, "/usr/lib") &&
	    !text_after(library_directory, "/lib"))
		return pml_in(arena, text_format(arena, "%s/../etc/openmpi-mca-params.conf",
						 library_directory));

	const char *paths[] = { text_format(arena, "%s" OPENMPI_DEBIAN_FILE, root->directory),
				text_format(arena, "%s" OPENMPI_RHEL_FILE, root->directory),
				OPENMPI_DEBIAN_FILE, OPENMPI_RHEL_FILE };
	for (size_t i = 0; i < LENGTH(paths); i++)
		if (access(paths[i], F_OK) == 0)
			return pml_in(arena, paths[i]);
	return NULL;
}

const char *openmpi_pml_of(struct sysroot *root, const char *command, char *const *environment)
{
	struct arena *arena = root->arena;
	struct sysroot live = sysroot_at(arena, NULL);
	const char *home = environment_get(environment, "HOME");
	const char *directory =
		strchr(command, '/')
			? NULL
			: library_files_search(&live, environment_get(environment, "PATH"),
					       command);
	const char *program = directory ? text_format(arena, "%s/%s", directory, command) : command;
	struct linkage linkage = linkage_read(arena, program);
	const char *library = openmpi_library(&linkage);

	if (!library)
		return NULL;
	directory = library_files_search(&live, environment_get(environment, "LD_LIBRARY_PATH"),
					 library);
	if (!directory)
		directory = library_files_search(
			&live, with_origin(arena, linkage.search_path, program), library);

	const char *pml =
		home ? pml_in(arena, text_format(arena, "%s" OPENMPI_USER_FILE, home)) : NULL;
	if (!pml)
		pml = site_pml(root, directory);
	return pml ? pml : "";
}
