/* PyPy's line tables. */
#pragma once

#include "runtime/line_table.h"

/* The format is an enum pypy_line_format. `whole` is false if the bytes are only a table's start.
 */
void pypy_decode_lines(struct line_table *table, unsigned format, struct cursor bytes, bool whole);
