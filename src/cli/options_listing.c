/* The options that say what lists and trees show. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "cli/topics.h"
#include "filter/filters.h"
#include "output/outputs.h"

static const char *set_sort(void *by_total, const char *value)
{
	*(bool *)by_total = strcmp(value, "total") == 0;
	return *(bool *)by_total || strcmp(value, "self") == 0 ? NULL : "self or total";
}

static const char *set_charge(void *charge, const char *value)
{
	bool is_leaf = strcmp(value, "leaf") == 0;

	*(enum charge *)charge = is_leaf ? CHARGE_LEAF : CHARGE_PYTHON;
	return is_leaf || strcmp(value, "python") == 0 ? NULL : "python or leaf";
}

static const char *set_least_share(void *field, const char *value)
{
	struct listing *listing = field;

	listing->has_least_share = option_parse_percent(value, 100, &listing->least_share);
	return listing->has_least_share ? NULL : "a percentage from 0 to 100, such as 1, 0.5 or 2%";
}

/* clang-format off */
const struct option_spec ranking_options[] = {
	{"sort", 0, "KEY", "order the list by self time, or by total time with callees (self)",
	 KEYWORDS(listing, by_total, set_sort)},
	{"charge", 0, "WHOM",
	 "who gets native time in a list: python, the calling function, or leaf (leaf; in record's summary: python)",
	 KEYWORDS(listing, charge, set_charge)},
	{},
};

const struct option_spec listing_options[] = {
	{"limit", 0, "N", "the most rows in a list (50; in record's summary: 10)",
	 NUMBER(listing, limit, 1, UINT32_MAX, "a whole number above zero, such as 20")},
	{"tree", 0, NULL, "print the call tree instead of the list", SWITCH(listing, tree)},
	{"min", 0, "PERCENT", "leave out smaller calls of a tree, imports and lines (0.1; of imports: 5)",
	 .type = OPTION_AMOUNT, .parse = set_least_share},
	{"depth", 0, "N", "leave out the deeper levels of a tree",
	 NUMBER(listing, depth, 1, UINT32_MAX, "a whole number above zero, such as 5")},
	{"imports", 0, NULL, "print the time of imports, as a tree of modules", SWITCH(listing, imports)},
	{"annotate", 0, "FILE", "print this source file with the time of each line",
	 .type = OPTION_TEXT, .offset = FIELD(listing, annotate, const char *),
	 .expected = "a source file, or the end of its path"},
	{},
};

const struct option_spec source_options[] = {
	{"source-dir", 0, "DIR", "where the profiled source files and notebooks are; repeatable",
	 LIST(format_options, source_folders, "a folder")},
	{},
};
/* clang-format on */

static int check_source_folders(const string_list *folders)
{
	array_each(folder, folders) {
		cleanup(closedirp) DIR *listing = opendir(*folder);

		if (!listing)
			return log_failure(-EINVAL, "--source-dir can't be '%s': %s", *folder,
					   strerror(errno));
	}
	return 0;
}

int listing_options_finish(struct outputs *outputs, struct filters *filters,
			   const struct frame_filter *frames)
{
	struct format_options *options = &outputs->options;
	struct listing *listing = &options->listing;
	bool has_own_tree = outputs_have(outputs, "text") && !options->omits_tree;

	if (listing->annotate && (listing->tree || listing->imports || listing->depth))
		return log_failure(-EINVAL,
				   "--annotate prints no tree. Ask one question at a time");
	if (listing->annotate && frames->no_lines)
		return log_failure(-EINVAL, "--annotate needs the lines that --no-lines merges");
	if (listing->imports &&
	    (filters->app_only || filters->own_code.count || filters->hidden.count))
		return log_failure(
			-EINVAL,
			"--imports needs the frames that --app-only, --app and --hide drop. Prune its tree with --min, --depth or --focus");
	if (!listing->annotate && !listing->imports && !has_own_tree)
		listing->tree |= listing->has_least_share || listing->depth;
	if (listing->tree && (listing->limit || listing->by_total || listing->charge))
		log_warning(
			"--sort, --limit and --charge are for lists. A tree takes --min, --depth and --python-only");

	options->own_code = filters->own_code;
	return check_source_folders(&options->source_folders);
}
