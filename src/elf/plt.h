/* The stubs through which code calls into other files. They have no symbols. */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "elf/symtab.h"

/*
 * Whether the address lies in a stub. If so, sets its range, and the name of the function that it
 * leads to, which lasts as long as `elf` and `symbols`, or NULL.
 */
bool plt_find(Elf *elf, const symtab *symbols, uint64_t address, struct span *stub,
	      const char **name);

/* From each architecture: the size of a section's stubs; the GOT slot that one jumps by, or 0. */
size_t plt_stub_size(const GElf_Shdr *section);
uint64_t plt_stub_slot(struct cursor code, uint64_t address);
