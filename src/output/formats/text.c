/* Plain text: the costliest requests, the hottest functions and the call tree, or an answer. */
#include "output/display.h"
#include "output/format.h"
#include "output/hot_list.h"
#include "output/summary.h"
#include "output/tables/tables.h"

#define HOTTEST 50
#define MOST_CHANGED 20
#define COSTLIEST 10 /* requests */

static void write_list(const struct profile *profile, const struct format_options *options,
		       FILE *out)
{
	struct ranking_query query =
		listing_query(&options->listing, listing_usual_charge(profile));
	size_t limit = options->listing.limit;

	/* A tree has the groups as its first levels. */
	if (options->groups.is_given && options->omits_tree)
		table_write_groups(profile, &options->groups, limit ?: HOTTEST, out);
	else
		table_write_requests(profile, limit ?: COSTLIEST, out);
	if (profile_is_diff(profile))
		table_write_changes(profile, &query, limit ?: MOST_CHANGED, out);
	else
		hot_list_write(profile, &query, limit ?: HOTTEST, out);
}

static void write_tables(const struct profile *profile, const struct format_options *options,
			 FILE *out)
{
	fputc('\n', out);
	if (tables_write_answer(profile, options, out))
		return;
	write_list(profile, options, out);
	if (!options->omits_tree) {
		fputc('\n', out);
		table_write_calls(profile, options, out);
	}
}

static int text_write(const struct profile *profile, const struct format_options *options,
		      FILE *out)
{
	autofree char *title = display_title(profile);
	autofree char *caption = summary_caption(profile, "\n");

	fprintf(out, "%s\n%s\n", title, caption);
	if (profile_is_diff(profile)) {
		autofree char *base = display_base(profile);

		fprintf(out, "%s\n", base);
	}
	if (profile_sample_count(profile) || options->calls)
		write_tables(profile, options, out);
	return format_finish(out);
}

const struct format text_format = {
	.name = "text",
	.endings = ENDINGS(".txt"),
	.write = text_write,
};
