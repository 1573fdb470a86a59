/* CPython's line tables, in all their formats. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/cursor.h"
#include "cpython.h"

struct line_range {
	uint32_t end; /* in bytes of bytecode; it starts where the one before ends */
	int32_t line;
};

struct line_table {
	ARRAY(struct line_range) ranges;
	int32_t first_line;
};

/* Decodes as much as makes sense. `whole` is false if the bytes are only the table's start. */
struct line_table line_table_decode(enum cpython_line_format format, int32_t first_line,
				    struct cursor bytes, bool whole);

void line_table_clear(struct line_table *table);

/*
 * The line of the instruction at this offset, or 0 if the table doesn't reach it. An instruction
 * that the compiler made up, and gave no line, counts to the line before it.
 */
uint32_t line_table_lookup(const struct line_table *table, int32_t instruction);
