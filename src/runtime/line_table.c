#include "runtime/line_table.h"

#include <sys/param.h>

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
