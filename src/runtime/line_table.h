/* From an instruction of a code object to its line. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct line_range {
	uint32_t end; /* in bytes of bytecode; it starts where the one before ends */
	int32_t line;
};

struct line_table {
	ARRAY(struct line_range) ranges;
	int32_t first_line;
};

/* Puts the instructions from the last range's end up to `end` on a line. */
void line_table_add(struct line_table *table, uint32_t end, uint32_t line);

/* 0 if the table doesn't reach the instruction. A negative one is on the first line. */
uint32_t line_table_lookup(const struct line_table *table, int32_t instruction);
