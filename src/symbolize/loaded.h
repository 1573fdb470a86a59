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

/* The smallest that holds the address; all zeros if none does. */
struct loaded loaded_at(const loaded_list *list, uint64_t address);
