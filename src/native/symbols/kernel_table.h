/*
 * The kernel's functions, by address. All are kept, in about 20 bytes each: the kernel takes longer
 * to list them than brood takes for all else in an interval.
 */
#pragma once

#include <stdio.h>

#include "base/message.h"
#include "native/symbols/kernel_modules.h"

#define KERNEL_NAME_SIZE 512 /* the kernel's KSYM_NAME_LEN */

/* A few functions that follow each other. */
struct kernel_group {
	uint64_t start;
	size_t offset; /* in the table's `functions` */
};

/* A zeroed one is empty. */
struct kernel_table {
	ARRAY(struct kernel_group) groups;
	struct message functions;
	struct span core; /* the kernel proper, which stays as it is */
};

void kernel_table_clear(struct kernel_table *table);

/* Replaces the table by a listing like /proc/kallsyms. -EPERM if that hides the addresses. */
int kernel_table_read(struct kernel_table *table, FILE *file, const module_list *code);

/* Writes the symbol of the function around an address into `name`. Returns that, or NULL. */
const char *kernel_table_find(const struct kernel_table *table, uint64_t address,
			      char name[static KERNEL_NAME_SIZE]);
