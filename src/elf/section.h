/* Sections by name, in files whose headers may claim any size. */
#pragma once

#include <gelf.h>

#include "elf/file.h"

/* The first section of this name that has contents in the file, or NULL. */
Elf_Scn *elf_section_find(Elf *elf, const char *name, GElf_Shdr *header);

/* Its bytes, which last as long as `elf`; none if it is compressed or larger than `limit`. */
struct cursor elf_section_bytes(Elf_Scn *section, size_t limit);

/* Both steps in one. */
struct cursor elf_section_read(Elf *elf, const char *name, size_t limit);

/*
 * What elf_section_find() finds, by way of a helper. Unless `contents` is NULL, it is set to a new
 * copy of the bytes, inflated if they are compressed; that fails past 64 MiB.
 */
bool elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header,
		      struct message *contents);
