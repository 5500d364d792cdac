/* SPDX-License-Identifier: MIT */
/* Reads an ELF file's dynamic section. Every count and size in it is distrusted. */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "lib/read/openmpi.h"

enum {
	SEGMENTS_MAX = 64,
	ENTRIES_MAX = 256
};

struct elf {
	int fd;
	Elf64_Phdr segments[SEGMENTS_MAX];
	Elf64_Dyn entries[ENTRIES_MAX];
	struct linkage linkage;
};

static bool read_at(const struct elf *elf, void *into, size_t size, uint64_t offset)
{
	return offset <= INT64_MAX && pread(elf->fd, into, size, (off_t)offset) == (ssize_t)size;
}

static bool read_tables(struct elf *elf)
{
	Elf64_Ehdr header;

	if (!read_at(elf, &header, sizeof(header), 0) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phentsize != sizeof(Elf64_Phdr) ||
	    header.e_phnum > SEGMENTS_MAX ||
	    !read_at(elf, elf->segments, header.e_phnum * sizeof(Elf64_Phdr), header.e_phoff))
		return false;
	for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + SEGMENTS_MAX;
	     segment++)
		if (segment->p_type == PT_DYNAMIC)
			return read_at(elf, elf->entries,
				       segment->p_filesz < sizeof(elf->entries)
					       ? segment->p_filesz
					       : sizeof(elf->entries),
				       segment->p_offset);
	return false;
}

static const char *read_string(struct arena *arena, const struct elf *elf, uint64_t address)
{
	char string[PATH_MAX] = "";

	for (const Elf64_Phdr *segment = elf->segments; segment < elf->segments + SEGMENTS_MAX;
	     segment++)
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			read_at(elf, string, sizeof(string) - 1,
				segment->p_offset + (address - segment->p_vaddr));
	return text_copy(arena, string);
}

static int read_entries(struct arena *arena, void *context)
{
	struct elf *elf = context;
	uint64_t strings = 0;
	size_t count = 0;

	for (; count < ENTRIES_MAX && elf->entries[count].d_tag != DT_NULL; count++)
		if (elf->entries[count].d_tag == DT_STRTAB)
			strings = elf->entries[count].d_un.d_ptr;
	for (const Elf64_Dyn *entry = elf->entries; entry < elf->entries + count; entry++) {
		if (entry->d_tag == DT_NEEDED)
			PUSH(arena, &elf->linkage.libraries,
			     read_string(arena, elf, strings + entry->d_un.d_val));
		else if (entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH)
			elf->linkage.search_path =
				read_string(arena, elf, strings + entry->d_un.d_val);
	}
	return 0;
}

struct linkage linkage_read(struct arena *arena, const char *path)
{
	struct elf elf = { .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY),
			   .linkage.search_path = "" };

	if (elf.fd < 0)
		return elf.linkage;
	if (read_tables(&elf))
		arena_run(arena, read_entries, &elf, -1);
	close(elf.fd);
	return elf.linkage;
}
