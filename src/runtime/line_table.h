/* From an instruction of a code object to its line. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/cursor.h"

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

/*
 * From a `co_lnotab`: pairs of "after this many bytes, the line changes by this much". The last
 * line has no end, unless the bytes are not the whole table.
 */
void line_table_decode_lnotab(struct line_table *table, struct cursor bytes, bool is_signed,
			      bool whole);

/* 0 if the table doesn't reach the instruction. A negative one is on the first line. */
uint32_t line_table_lookup(const struct line_table *table, int32_t instruction);
