/* Where the kernel's modules lie, BPF programs counting as such: /proc/kallsyms gives no sizes. */
#pragma once

#include "elf/symtab.h"

struct kernel_module {
	struct span span;
	uint64_t identity; /* differs for whatever takes its place, and is never 0 */
};

typedef ARRAY(struct kernel_module) module_list;

/* Leaves out what this process may not see. The caller frees the list. */
module_list kernel_modules_read(void);

/*
 * Of those that hold the address, the one that starts last; all zeros if none does. From Linux 6.4
 * a module's size includes parts that lie elsewhere, so its span can reach into the next.
 */
struct kernel_module kernel_module_at(const module_list *list, uint64_t address);
