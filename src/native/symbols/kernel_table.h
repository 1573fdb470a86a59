/*
 * The kernel's functions, by address. All are kept, in about 40 bytes each: the kernel takes longer
 * to list them than brood takes for all else in an interval.
 */
#pragma once

#include <stdio.h>

#include "native/symbols/kernel_modules.h"

struct kernel_function {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* where it is in the table's text; 0 is none */
};

/* A zeroed one is empty. */
struct kernel_table {
	ARRAY(struct kernel_function) functions;
	ARRAY(char) text;
	struct span core; /* the kernel proper, which stays as it is */
};

void kernel_table_clear(struct kernel_table *table);

/* Replaces the table by a listing like /proc/kallsyms. -EPERM if that hides the addresses. */
int kernel_table_read(struct kernel_table *table, FILE *file, const module_list *code);

/* The symbol of the function around an address, or NULL. */
const char *kernel_table_find(const struct kernel_table *table, uint64_t address);
