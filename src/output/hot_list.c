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
	autofree char *charge = display_charge(profile, query->python_first);
	struct ranking_query own = *query;
	int width = (int)strlen(widest);
	bool any_native = false;

	own.by_line = measure_is_level(&profile_info(profile)->measure);
	ranking_fill(&ranking, profile, &own);
	array_each(row, &ranking.rows)
		any_native |= row->native > 0;
	fprintf(out, "%7s %*s  %7s %*s  %s%s (%s)\n", "Self", width, "", "Total", width, "",
		any_native ? "Native  " : "", own.by_line ? "Line" : "Function", charge);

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
