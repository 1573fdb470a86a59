/* Names for kernel addresses. */
#pragma once

#include "symbolize/loaded.h"
#include "symbolize/names.h"

/* A zeroed one is empty. */
struct kallsyms {
	struct names core;   /* of the kernel proper, which stays as it is */
	struct names loaded; /* of all other addresses, as long as the fingerprint holds */
	uint64_t fingerprint;
	bool has_warned;
};

void kallsyms_clear(struct kallsyms *kallsyms);

/* Learns the names of these addresses, and reads /proc/kallsyms only if one is new. */
int kallsyms_look_up(struct kallsyms *kallsyms, const address_list *addresses);

/* The same for a sorted list of new addresses and any file. -EPERM if it hides addresses. */
int kallsyms_read(struct kallsyms *kallsyms, FILE *file, const struct loaded_code *code,
		  const address_list *addresses);

/* NULL if the address has no name. */
const struct name *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);
