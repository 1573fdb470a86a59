/* Finding symbols as the dynamic loader does, which needs no sections. */
#pragma once

#include "elf/file.h"

/* As elf_file_lookup(), in a file that is read from a process which has loaded it with this bias.
 */
void gnu_hash_lookup(const struct elf_file *file, uint64_t bias, struct elf_lookup *lookups,
		     size_t count);
