#include "output/hot_list.h"

#include <string.h>
#include <sys/param.h>

#include "output/display.h"

static void write_amount(const struct profile *profile, uint64_t weight, int width, FILE *out)
{
	autofree char *text = display_weight(profile, weight);

	fprintf(out, "%6.1f%% %*s  ", display_share(weight, profile_total_weight(profile)), width,
		text);
}

void hot_list_write(const struct profile *profile, const struct ranking_query *query, size_t limit,
		    FILE *out)
{
	cleanup(ranking_clear) struct ranking ranking = {};
	autofree char *widest = display_weight(profile, profile_total_weight(profile));
	int width = (int)strlen(widest);
	bool any_native = false;

	ranking_fill(&ranking, profile, query);
	array_each(row, &ranking.rows)
		any_native |= row->native > 0;
	fprintf(out, "%7s %*s  %7s %*s  %sFunction (native time charged to %s)\n", "Self", width,
		"", "Total", width, "", any_native ? "Native  " : "",
		display_charge(query->python_first));

	for (size_t i = 0; i < MIN(limit, ranking.rows.count); i++) {
		const struct ranking_row *row = &ranking.rows.items[i];

		if (!row->total)
			break;
		write_amount(profile, row->self, width, out);
		write_amount(profile, row->total, width, out);
		if (row->native)
			fprintf(out, "%5.0f%%  ", display_share(row->native, row->self));
		else if (any_native)
			fprintf(out, "%8s", "");
		fprintf(out, "%s\n", row->function);
	}
}

static int64_t growth(const struct ranking_row *row)
{
	return (int64_t)(row->self - row->base_self);
}

static int compare_growth(const void *left, const void *right)
{
	const struct ranking_row *a = left, *b = right;

	return COMPARE(growth(b), growth(a)) ?: strcmp(a->function, b->function);
}

/* `sign` is 1 for those that grew, which are sorted first, and -1 for those that shrank. */
static void write_changes(const struct profile *profile, const struct ranking *ranking, int sign,
			  size_t limit, FILE *out)
{
	autofree char *widest = display_change(
		profile, 0, MAX(profile_total_weight(profile), profile_total_base(profile)));
	int width = (int)MAX(strlen(widest), strlen("Before"));
	size_t count = ranking->rows.count;

	/* What scaling leaves of no change, or what would be shown as none. */
	uint64_t negligible = MAX(profile_info(profile)->period,
				  measure_resolution(&profile_info(profile)->measure)) /
			      2;

	fprintf(out, "%*s  %*s  %*s  %*s  Functions that %s\n", width, "Self", width, "Before",
		width, "Now", width, "Total", sign > 0 ? "grew" : "shrank");
	for (size_t i = 0; i < MIN(limit, count); i++) {
		const struct ranking_row *row = &ranking->rows.items[sign > 0 ? i : count - 1 - i];
		autofree char *self = display_change(profile, row->base_self, row->self);
		autofree char *before = display_weight(profile, row->base_self);
		autofree char *now = display_weight(profile, row->self);
		autofree char *total = display_change(profile, row->base_total, row->total);

		if (growth(row) * sign <= (int64_t)negligible)
			break;
		fprintf(out, "%*s  %*s  %*s  %*s  %s\n", width, self, width, before, width, now,
			width, total, row->function);
	}
}

void hot_list_write_changes(const struct profile *profile, size_t limit, FILE *out)
{
	cleanup(ranking_clear) struct ranking ranking = {};

	ranking_fill(&ranking, profile, &(struct ranking_query){});
	array_sort(&ranking.rows, compare_growth);
	write_changes(profile, &ranking, 1, limit, out);
	fputc('\n', out);
	write_changes(profile, &ranking, -1, limit, out);
}
