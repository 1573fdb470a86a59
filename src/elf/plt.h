/* The stubs through which x86-64 code calls into other files. They have no symbols. */
#pragma once

#include "elf/symtab.h"

/*
 * Whether the address lies in a stub. If so, sets its range, and the name of the function that it
 * leads to, which lasts as long as `elf` and `symbols`, or NULL.
 */
bool plt_find(Elf *elf, const symtab *symbols, uint64_t address, struct span *stub,
	      const char **name);
