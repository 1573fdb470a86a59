/* Where the kernel's modules and BPF programs lie: /proc/kallsyms gives no sizes. */
#pragma once

#include "elf/symtab.h"

struct loaded {
	struct span span;
	uint64_t identity; /* differs for whatever takes its place, and is never 0 */
};

typedef ARRAY(struct loaded) loaded_list;

/* Leaves out what this process may not see. The caller frees the list. */
loaded_list loaded_list_read(void);

/*
 * Of those that hold the address, the one that starts last; all zeros if none does. From Linux 6.4
 * a module's size includes parts that lie elsewhere, so its span can reach into the next.
 */
struct loaded loaded_at(const loaded_list *list, uint64_t address);
