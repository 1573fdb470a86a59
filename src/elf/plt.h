/* The stubs through which code calls into other files. They have no symbols. */
#pragma once

#include <gelf.h>

#include "base/cursor.h"
#include "elf/symtab.h"

/* From the first stub to the last, perhaps with other code between. */
struct span plt_extent(Elf *elf);

/*
 * Whether the address lies in a stub. If so, sets its range, and the name of the function that it
 * leads to, which lasts as long as `elf` and `symbols`, or NULL.
 */
bool plt_find(Elf *elf, const symtab *symbols, uint64_t address, struct span *stub,
	      const char **name);

/* From each architecture: where stubs are; the range of one; the GOT slot that it jumps by, or 0.
 */
extern const char *const plt_sections[]; /* ended by NULL */
struct span plt_stub_at(const GElf_Shdr *section, struct cursor code, uint64_t address);
uint64_t plt_stub_slot(struct cursor code, uint64_t address);
