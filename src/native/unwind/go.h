/*
 * The table that Go's runtime unwinds by, from Go 1.18 on. It survives stripping, and unlike Go's
 * .debug_frame it says where stacks end.
 */
#pragma once

#include "base/addresses.h"
#include "elf/file.h"
#include "native/unwind/rule.h"

struct go_table {
	const struct elf_file *file;
	uint64_t count; /* of functions; 0 in a file that isn't Go's */
	uint64_t text, names, programs, functions;
	uint8_t instruction_size; /* the unit in which programs count code */
	bool has_first_lines;
};

struct go_function {
	uint64_t start, end;
	uint32_t name, frame_sizes; /* offsets into the table's names and programs */
	uint8_t flags;
};

/* Holds no memory, and no reference to the file. */
struct go_table go_table_of(const struct elf_file *file);

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);

/* Appends the start of each function. */
void go_table_list_starts(const struct go_table *table, address_list *starts);

bool go_function_rule(const struct go_table *table, const struct go_function *function,
		      uint64_t address, struct rule *rule);
