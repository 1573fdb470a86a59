/* Plain text: the hottest functions, then the call tree. */
#include <string.h>
#include <sys/param.h>

#include "output/display.h"
#include "output/format.h"
#include "output/hot_list.h"
#include "output/summary.h"
#include "output/tree.h"

#define HOTTEST 50
#define MOST_CHANGED 20
#define TREE_RESOLUTION 1000 /* calls with less than one part in this many are left out */
#define DEEPEST_INDENT 60
#define CHANGE_EXTRA 5 /* makes room for the sign, and for the heading above a single digit */

static void write_node(const struct profile *profile, const struct tree_node *node, int width,
		       FILE *out)
{
	uint64_t total = profile_total_weight(profile);
	autofree char *amount = display_weight(profile, node->weight);
	autofree char *change = display_change(profile, node->other, node->weight);

	fprintf(out, "%6.1f%% %*s  ", display_share(node->weight, total), width, amount);
	if (node->self)
		fprintf(out, "%5.1f%%  ", display_share(node->self, total));
	else
		fprintf(out, "%8s", "");
	if (profile_is_diff(profile))
		fprintf(out, "%*s  ", width + CHANGE_EXTRA, change);

	/* Indenting all the way would make the text grow with the square of the depth. */
	if (node->depth <= DEEPEST_INDENT)
		fprintf(out, "%*s%s\n", 2 * (int)node->depth, "", node->name);
	else
		fprintf(out, "%*s%zu: %s\n", 2 * DEEPEST_INDENT, "", node->depth, node->name);
}

static void write_tree(const struct profile *profile, const struct format_options *options,
		       FILE *out)
{
	uint64_t total = MAX(profile_total_weight(profile), profile_total_base(profile));
	cleanup(tree_clear) struct tree tree =
		tree_of(profile, &options->groups, SIDE_NOW, total / TREE_RESOLUTION);
	autofree char *widest = display_weight(profile, total);
	int width = (int)strlen(widest);

	fprintf(out, "%7s %*s  %6s  ", "Total", width, "", "Self");
	if (profile_is_diff(profile))
		fprintf(out, "%*s  ", width + CHANGE_EXTRA, "Change");
	fprintf(out, "Calls of %g%% or more\n", 100.0 / TREE_RESOLUTION);
	array_each(node, &tree.nodes)
		write_node(profile, node, width, out);
}

static int text_write(const struct profile *profile, const struct format_options *options,
		      FILE *out)
{
	autofree char *title = display_title(profile);
	autofree char *caption = summary_caption(profile, "\n");
	struct ranking_query query = listing_query(&options->listing, CHARGE_LEAF);

	fprintf(out, "%s\n%s\n", title, caption);
	if (profile_is_diff(profile)) {
		autofree char *base = display_base(profile);

		fprintf(out, "%s\n", base);
	}
	if (profile_sample_count(profile) && options->text != TEXT_TREE) {
		fputc('\n', out);
		if (profile_is_diff(profile))
			hot_list_write_changes(profile, options->listing.limit ?: MOST_CHANGED,
					       out);
		else
			hot_list_write(profile, &query, options->listing.limit ?: HOTTEST, out);
	}
	if (profile_sample_count(profile) && options->text != TEXT_LIST) {
		fputc('\n', out);
		write_tree(profile, options, out);
	}
	return format_finish(out);
}

const struct format text_format = {
	.name = "text",
	.endings = ENDINGS(".txt"),
	.write = text_write,
};
