/* Names for kernel addresses. */
#pragma once

#include "native/symbols/kernel_table.h"
#include "native/symbols/names.h"

/* A zeroed one is empty. */
struct kallsyms {
	struct kernel_table table;
	module_list modules; /* those that the table has */
	struct names names;  /* from the last look-up */
	bool has_warned;
};

void kallsyms_clear(struct kallsyms *kallsyms);

/*
 * Names a sorted list of addresses. /proc/kallsyms is read the first time, and again only for an
 * address at which a module or BPF program has come or gone.
 */
int kallsyms_look_up(struct kallsyms *kallsyms, const address_list *addresses);

/* NULL if the address has no name. */
const struct name *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);
