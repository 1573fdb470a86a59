#include "output/changes.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/display.h"
#include "output/tables/tables.h"

static void write_row(const struct profile *profile, const struct change *change, bool by_total,
		      int width, FILE *out)
{
	const struct ranking_row *row = change->row;
	autofree char *self = display_change(profile, row->base_self, row->self);
	autofree char *total = display_change(profile, row->base_total, row->total);
	autofree char *before = display_weight(profile, change->before);
	autofree char *now = display_weight(profile, change->now);

	fprintf(out, "%*s  %*s  %*s  %*s  %s\n", width, by_total ? total : self, width, before,
		width, now, width, by_total ? self : total, row->function);
}

static void write_trend(const struct profile *profile, const struct changes *changes,
			enum trend trend, const struct ranking_query *query, size_t limit,
			FILE *out)
{
	autofree char *widest = display_change(
		profile, 0, MAX(profile_total_weight(profile), profile_total_base(profile)));
	int width = (int)MAX(strlen(widest), strlen("Before"));
	autofree char *charge = display_charge(profile, true);
	autofree char *remark = query->python_first ? xasprintf(" (%s)", charge) : NULL;
	bool by_total = query->by_total;
	size_t written = 0;

	fprintf(out, "%*s  %*s  %*s  %*s  Functions that %s%s\n", width,
		by_total ? "Total" : "Self", width, "Before", width, "Now", width,
		by_total ? "Self" : "Total", trend == TREND_GREW ? "grew" : "shrank", remark ?: "");
	array_each(change, &changes->items)
		if (change->trend == trend && written++ < limit)
			write_row(profile, change, by_total, width, out);
}

void table_write_changes(const struct profile *profile, const struct ranking_query *query,
			 size_t limit, FILE *out)
{
	cleanup(changes_clear) struct changes changes = changes_of(profile, *query);
	autofree char *left_out = NULL;
	size_t noisy = 0;

	write_trend(profile, &changes, TREND_GREW, query, limit, out);
	fputc('\n', out);
	write_trend(profile, &changes, TREND_SHRANK, query, limit, out);

	array_each(change, &changes.items)
		noisy += change->trend == TREND_NOISE;
	left_out = text_counted(noisy, "{change is|changes are} within sampling noise");
	if (noisy)
		fprintf(out, "\n%s, and left out.\n", left_out);
}
