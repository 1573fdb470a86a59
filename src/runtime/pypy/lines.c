#include "runtime/pypy/lines.h"

#include "native/unwind/encoding.h"
#include "pypy.h"

#define CODE_UNIT 2

/* After the first column: the last one, and how many lines further on that is. */
#define END_BYTES 2

/*
 * An entry for each instruction: its line, counted from 1 at the first, and its columns if it has
 * any. One that the compiler gave no line counts to the line before it.
 */
static void decode_positions(struct line_table *table, struct cursor bytes)
{
	uint32_t end = 0, line = table->first_line;
	uint64_t number;
	uint8_t column;

	while (cursor_uleb128(&bytes, &number)) {
		if (number) {
			if (!cursor_read(&bytes, &column, 1) ||
			    (column && !cursor_take(&bytes, END_BYTES)))
				return;
			line = (uint32_t)(table->first_line + number - 1);
		}
		end += CODE_UNIT;
		line_table_add(table, end, line);
	}
}

void pypy_decode_lines(struct line_table *table, unsigned format, struct cursor bytes, bool whole)
{
	if (format == PYPY_LINES_POSITIONS)
		decode_positions(table, bytes);
	else if (format != PYPY_LINES_NONE)
		line_table_decode_lnotab(table, bytes, format == PYPY_LINES_SIGNED, whole);
}
