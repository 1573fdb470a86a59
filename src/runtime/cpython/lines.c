/*
 * CPython's line tables, in all their formats. An instruction that the compiler made up, and gave
 * no line, counts to the line before it. The arithmetic is unsigned, so that a table of nonsense
 * wraps instead of overflowing.
 */
#include "runtime/cpython/operations.h"

#define CODE_UNIT 2
#define NO_LINE_IN_RANGE (-128)

/* The kinds of entry in a location table that matter here. The short ones stay on their line. */
enum {
	LOCATION_ONE_LINE = 10, /* to 12, which moves on by two */
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG = 14,
};

/* Pairs of "the next bytes lie this many lines further on". */
static void decode_ranges(struct line_table *table, struct cursor *bytes)
{
	uint32_t end = 0, line = table->first_line;
	uint8_t pair[2];

	while (cursor_read(bytes, pair, sizeof(pair))) {
		if ((int8_t)pair[1] != NO_LINE_IN_RANGE)
			line += (int8_t)pair[1];
		end += pair[0];
		line_table_add(table, end, line);
	}
}

/* Six bits a byte, the lowest first; the sign is in the lowest bit of all. */
static bool read_line_change(struct cursor *bytes, uint32_t *change)
{
	uint32_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned shift = 0; byte & 0x40; shift += 6) {
		if (shift >= 32 || !cursor_read(bytes, &byte, 1))
			return false;
		value |= (uint32_t)(byte & 0x3f) << shift;
	}
	*change = value & 1 ? -(value >> 1) : value >> 1;
	return true;
}

/* Only the first byte of an entry has its top bit set, so the columns need no decoding. */
static void decode_locations(struct line_table *table, struct cursor *bytes)
{
	uint32_t end = 0, line = table->first_line;
	uint8_t byte;

	while (cursor_read(bytes, &byte, 1)) {
		unsigned kind = byte >> 3 & 15;
		uint32_t change = 0;

		if (!(byte & 0x80))
			continue;
		if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG) {
			if (!read_line_change(bytes, &change))
				return;
		} else if (kind >= LOCATION_ONE_LINE && kind < LOCATION_NO_COLUMNS) {
			change = kind - LOCATION_ONE_LINE;
		}
		line += change;
		end += ((byte & 7) + 1) * CODE_UNIT;
		line_table_add(table, end, line);
	}
}

void cpython_decode_lines(struct line_table *table, unsigned format, struct cursor bytes,
			  bool whole)
{
	if (format == CPYTHON_LINES_LOCATIONS)
		decode_locations(table, &bytes);
	else if (format == CPYTHON_LINES_RANGES)
		decode_ranges(table, &bytes);
	else
		line_table_decode_lnotab(table, bytes, format == CPYTHON_LINES_SIGNED, whole);
}
