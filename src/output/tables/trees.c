#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "output/changes.h"
#include "output/display.h"
#include "output/imports.h"
#include "output/tables/tables.h"
#include "output/tree_noise.h"

#define DEEPEST_INDENT 60
#define CHANGE_EXTRA 5 /* makes room for the sign, and for the heading above a single digit */

/* What a tree is of, and the share in percent below which they are usually left out. */
struct subject {
	const char *nodes;
	double least_share;
};

static void write_node(const struct profile *profile, const struct tree_node *node, bool is_noise,
		       int width, FILE *out)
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
		fprintf(out, "%*s  ", width + CHANGE_EXTRA, is_noise ? "~" : change);

	/* Indenting all the way would make the text grow with the square of the depth. */
	if (node->depth <= DEEPEST_INDENT)
		fprintf(out, "%*s%s\n", 2 * (int)node->depth, "", node->name);
	else
		fprintf(out, "%*s%zu: %s\n", 2 * DEEPEST_INDENT, "", node->depth, node->name);
}

static void write_tree(const struct profile *profile, const struct grouping *groups,
		       const struct listing *listing, struct subject subject, FILE *out)
{
	uint64_t total = MAX(profile_total_weight(profile), profile_total_base(profile));
	double share = listing->has_least_share ? listing->least_share : subject.least_share;
	cleanup(tree_clear) struct tree tree =
		tree_of(profile, groups, SIDE_NOW, listing_least(total, share));
	autofree uint64_t *noise = tree_noise(&tree, profile);
	autofree char *widest = display_weight(profile, total);
	int width = (int)strlen(widest);

	fprintf(out, "%7s %*s  %6s  ", "Total", width, "", "Self");
	if (profile_is_diff(profile))
		fprintf(out, "%*s  ", width + CHANGE_EXTRA, "Change");
	fprintf(out, "%s of %g%% or more", subject.nodes, share);
	if (listing->depth)
		fprintf(out, ", to a depth of %" PRIu64, listing->depth);
	fputs(noise ? "; ~ is within sampling noise\n" : "\n", out);
	for (size_t i = 0; i < tree.nodes.count; i++) {
		const struct tree_node *node = &tree.nodes.items[i];
		bool is_noise = noise && trend_of(profile, node->other, node->weight, noise[i]) >=
						 TREND_NOISE;

		if (!listing->depth || node->depth <= listing->depth)
			write_node(profile, node, is_noise, width, out);
	}
}

void table_write_calls(const struct profile *profile, const struct format_options *options,
		       FILE *out)
{
	write_tree(profile, &options->groups, &options->listing, (struct subject){"Calls", 0.1},
		   out);
}

void table_write_imports(const struct profile *profile, const struct format_options *options,
			 FILE *out)
{
	cleanup(profile_freep) struct profile *imports = profile_imports(profile);
	uint64_t total = profile_total_weight(imports);
	autofree char *amount = display_weight(profile, total);

	if (!profile_sample_count(imports)) {
		fputs("No sample is of an import. To see a program start, give it to `brood record --`.\n",
		      out);
		return;
	}
	fprintf(out, "Imports take %s, %.1f%% of the profile.\n\n", amount,
		display_share(total, profile_total_weight(profile)));
	write_tree(imports, options->groups.is_given ? &options->groups : &(struct grouping){},
		   &options->listing, (struct subject){"Imports", 5}, out);
}
