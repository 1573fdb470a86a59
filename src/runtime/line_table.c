#include "runtime/line_table.h"

#include <sys/param.h>

#include "records.h"

void line_table_add(struct line_table *table, uint32_t end, uint32_t line)
{
	struct line_range *last =
		table->ranges.count ? &table->ranges.items[table->ranges.count - 1] : NULL;

	if (end <= (last ? last->end : 0))
		return;
	if (last && last->line == (int32_t)line)
		last->end = end;
	else
		array_push(&table->ranges, (struct line_range){end, (int32_t)line});
}

/* The arithmetic is unsigned, so that a table of nonsense wraps instead of overflowing. */
void line_table_decode_lnotab(struct line_table *table, struct cursor bytes, bool is_signed,
			      bool whole)
{
	uint32_t end = 0, line = table->first_line;
	uint8_t pair[2];

	while (cursor_read(&bytes, pair, sizeof(pair))) {
		end += pair[0];
		line_table_add(table, end, line);
		line += is_signed ? (int8_t)pair[1] : pair[1];
	}
	if (whole)
		line_table_add(table, NO_INSTRUCTION, line);
}

uint32_t line_table_lookup(const struct line_table *table, int32_t instruction)
{
	size_t low = 0, high = table->ranges.count;

	if (instruction < 0)
		return MAX(table->first_line, 0);
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->ranges.items[middle].end <= (uint32_t)instruction)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->ranges.count ? MAX(table->ranges.items[low].line, 0) : 0;
}
