/* SPDX-License-Identifier: MIT */
#include "lib/read/openmpi.h"

#include <fnmatch.h>
#include <unistd.h>

#include "lib/read/read.h"

#define SYSTEM_FILE "etc/openmpi/openmpi-mca-params.conf"

/* Returns the first folder of a search path that holds the file, or NULL. */
static const char *folder_with(struct arena *arena, const char *search_path, const char *name)
{
	struct strings folders = text_split(arena, search_path ? search_path : "", ':');

	FOR_EACH (folder, &folders)
		if (**folder && access(text_format(arena, "%s/%s", *folder, name), F_OK) == 0)
			return *folder;
	return NULL;
}

static const char *with_origin(struct arena *arena, const char *search_path, const char *program)
{
	struct strings folders = text_split(arena, search_path, ':');

	FOR_EACH (folder, &folders) {
		const char *rest = text_after(*folder, "$ORIGIN");

		if (rest)
			*folder = text_beside(arena, program, text_format(arena, ".%s", rest));
	}
	return text_join(arena, &folders, ":");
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

	return file_read(arena, path, CONFIG_SIZE_MAX, &file)
		       ? NULL
		       : site_file_value(arena, file.bytes, "pml");
}

/* An Open MPI outside the system's folders has a file of its own. */
static const char *site_pml(struct sysroot *root, const char *library_folder)
{
	struct arena *arena = root->arena;

	if (library_folder && !text_after(library_folder, "/usr/lib") &&
	    !text_after(library_folder, "/lib"))
		return pml_in(arena, text_format(arena, "%s/../etc/openmpi-mca-params.conf",
						 library_folder));

	const char *recorded = sysroot_path(root, SYSTEM_FILE);
	return pml_in(arena, access(recorded, F_OK) == 0 ? recorded : "/" SYSTEM_FILE);
}

const char *openmpi_pml_of(struct sysroot *root, const char *command, char *const *environment)
{
	struct arena *arena = root->arena;
	const char *home = environment_get(environment, "HOME");
	const char *folder =
		strchr(command, '/')
			? NULL
			: folder_with(arena, environment_get(environment, "PATH"), command);
	const char *program = folder ? text_format(arena, "%s/%s", folder, command) : command;
	struct linkage linkage = linkage_read(arena, program);
	const char *library = openmpi_library(&linkage);

	if (!library)
		return NULL;
	folder = folder_with(arena, environment_get(environment, "LD_LIBRARY_PATH"), library);
	if (!folder)
		folder = folder_with(arena, with_origin(arena, linkage.search_path, program),
				     library);

	const char *pml =
		home ? pml_in(arena, text_format(arena, "%s/.openmpi/mca-params.conf", home))
		     : NULL;
	if (!pml)
		pml = site_pml(root, folder);
	return pml ? pml : "";
}
