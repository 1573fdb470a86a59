/* An ELF file as a process has loaded it, for when the file itself does not answer. */
#pragma once

#include "elf/file.h"

/*
 * The file whose header is at this address. It has segments and dynamic symbols, no sections, and
 * data as the process has left it. It keeps `memory`, whose bias this sets.
 */
int elf_file_from_loaded(struct elf_memory *memory, uint64_t header, struct elf_file **ret);

/* As elf_file_lookup(), through the hash table that the dynamic loader uses. */
void elf_loaded_lookup(const struct elf_file *file, const struct elf_memory *memory,
		       struct elf_lookup *lookups, size_t count);
