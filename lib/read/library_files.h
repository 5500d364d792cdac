/* SPDX-License-Identifier: MIT */
/* Reads the configuration files of UCX, Open MPI and NCCL, each by its own library's grammar. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/library_settings.h"

#if defined(__aarch64__)
#define RPM_ARCH "aarch64"
#elif defined(__powerpc64__)
#define RPM_ARCH "ppc64le"
#else
#define RPM_ARCH "x86_64"
#endif

#define OPENMPI_DEBIAN_FILE "/etc/openmpi/openmpi-mca-params.conf"
#define OPENMPI_RHEL_FILE "/etc/openmpi-" RPM_ARCH "/openmpi-mca-params.conf"
#define OPENMPI_USER_FILE "/.openmpi/mca-params.conf"

/* The files that a job's environment names. The user chooses them, so root must not call this. */
void library_files_add_users(const struct sysroot *root, char *const *environment,
			     struct library_settings *settings);
/* The files in /etc. The user's beat them, so add these last. */
void library_files_add_sites(const struct sysroot *root, struct library_settings *settings);

/* The lines "name = value" of a file of UCX or Open MPI. The last line for a name wins. */
struct library_settings library_files_parse_ini(struct arena *arena, const char *text);
/* The lines of nccl.conf. Nothing is trimmed, and the first line for a name wins. */
struct library_settings library_files_parse_nccl(struct arena *arena, const char *text);

/* The first directory of a search path such as LD_LIBRARY_PATH that holds the file, or NULL. */
const char *library_files_search(const struct sysroot *root, const char *search_path,
				 const char *name);
