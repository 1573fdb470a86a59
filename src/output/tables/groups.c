#include <string.h>
#include <sys/param.h>

#include "output/changes.h"
#include "output/display.h"
#include "output/group_table.h"
#include "output/noise.h"
#include "output/tables/tables.h"

#define CHANGE_EXTRA 5 /* makes room for the sign, and for the heading above a single digit */

/* In characters. */
struct widths {
	int amount, cells[MAX_GROUP_KEYS];
};

static int count_characters(const char *text, size_t size)
{
	int count = 0;

	for (size_t i = 0; i < size; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

static void widen(struct widths *widths, const char *text)
{
	for (int *width = widths->cells; *text; width++) {
		size_t size = strcspn(text, COLUMN_SEPARATOR);

		*width = MAX(*width, count_characters(text, size));
		text += size + 1;
	}
}

static void write_cells(const struct widths *widths, const char *text, FILE *out)
{
	for (const int *width = widths->cells; *text; width++) {
		size_t size = strcspn(text, COLUMN_SEPARATOR);
		int gap = text[size + 1] ? *width - count_characters(text, size) + 2 : 0;

		fprintf(out, "%.*s%*s", (int)size, text, gap, "");
		text += size + 1;
	}
	fputc('\n', out);
}

static void write_row(const struct profile *profile, const struct widths *widths,
		      const struct group_row *row, FILE *out)
{
	autofree char *amount = display_weight(profile, row->total);
	autofree char *change = display_change(profile, row->base, row->total);
	autofree char *before = display_weight(profile, row->base);
	uint64_t noise = noise_of(profile, row->variance, ROW_SIGMAS);

	fprintf(out, "%6.1f%% %*s  ", display_share(row->total, profile_total_weight(profile)),
		widths->amount, amount);
	if (profile_is_diff(profile))
		fprintf(out, "%*s  %*s  ", widths->amount + CHANGE_EXTRA, before,
			widths->amount + CHANGE_EXTRA,
			trend_of(profile, row->base, row->total, noise) < TREND_NOISE ? change
										      : "~");
	write_cells(widths, row->text, out);
}

/* One more row has the sum of those past the limit. */
static void write_table(const struct profile *profile, const struct grouping *groups,
			const struct group_table *table, size_t limit, FILE *out)
{
	size_t count = MIN(limit, table->rows.count);
	autofree char *heading = group_table_heading(groups);
	autofree char *widest = display_weight(
		profile, MAX(profile_total_weight(profile), profile_total_base(profile)));
	autofree char *more = xasprintf("[%zu more]" COLUMN_SEPARATOR, table->rows.count - count);
	struct widths widths = {.amount = (int)strlen(widest)};
	struct group_row rest = {.text = more};

	widen(&widths, heading);
	for (size_t i = 0; i < count; i++)
		widen(&widths, table->rows.items[i].text);
	fprintf(out, "%7s %*s  ", "Total", widths.amount, "");
	if (profile_is_diff(profile))
		fprintf(out, "%*s  %*s  ", widths.amount + CHANGE_EXTRA, "Before",
			widths.amount + CHANGE_EXTRA, "Change");
	write_cells(&widths, heading, out);

	for (size_t i = 0; i < count; i++)
		write_row(profile, &widths, &table->rows.items[i], out);
	for (size_t i = count; i < table->rows.count; i++) {
		rest.total += table->rows.items[i].total;
		rest.base += table->rows.items[i].base;
		rest.variance += table->rows.items[i].variance;
	}
	if (count < table->rows.count)
		write_row(profile, &widths, &rest, out);
	fputc('\n', out);
}

void table_write_groups(const struct profile *profile, const struct grouping *groups, size_t limit,
			FILE *out)
{
	cleanup(group_table_clear) struct group_table table = group_table_of(profile, groups);

	if (groups->count)
		write_table(profile, groups, &table, limit, out);
}

/* What lies outside all requests is no answer, and in wall time it would lead. */
static void write_request_table(const struct profile *profile, const char *key, size_t limit,
				FILE *out)
{
	cleanup(group_table_clear) struct group_table table = {};
	struct grouping groups;
	size_t kept = 0;

	grouping_parse(key, &groups);
	table = group_table_of(profile, &groups);
	array_each(row, &table.rows) {
		autofree char *value = group_value(profile, row->labels, key);

		if (value)
			table.rows.items[kept++] = *row;
	}
	table.rows.count = kept;
	write_table(profile, &groups, &table, limit, out);
}

void table_write_requests(const struct profile *profile, size_t limit, FILE *out)
{
	static const char *const keys[] = {REQUEST_KEYS};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (group_key_occurs(profile, keys[i]))
			write_request_table(profile, keys[i], limit, out);
}
