/* Where the kernel's modules and BPF programs lie: /proc/kallsyms gives no sizes. */
#pragma once

#include "elf/symtab.h"

struct loaded_code {
	ARRAY(struct span) spans;
	uint64_t fingerprint; /* differs once anything has come or gone */
};

/* Leaves out what this process may not see. The caller frees the spans. */
struct loaded_code loaded_code_list(void);
