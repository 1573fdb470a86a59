#include "output/tables/tables.h"

#include <string.h>

#include "base/log.h"
#include "output/annotation.h"
#include "output/calls/write.h"

bool tables_write_answer(const struct profile *profile, const struct format_options *options,
			 FILE *out)
{
	const struct listing *listing = &options->listing;
	bool has_table = listing->annotate || listing->imports || listing->tree;

	if (options->calls) {
		calls_write_text(profile, options, out);
		if (!has_table || !profile_sample_count(profile))
			return true;
		fputc('\n', out);
	}
	if (listing->annotate)
		table_write_source(profile, options, out);
	else if (listing->imports)
		table_write_imports(profile, options, out);
	else if (listing->tree)
		table_write_calls(profile, options, out);
	return has_table;
}

static int check_annotation(const struct profile *profile, const struct format_options *options)
{
	cleanup(annotation_clear) struct annotation annotation = {};
	autofree char *why = NULL, *change = NULL;
	int r = annotation_of(profile, options, &annotation, &why);

	if (r < 0)
		return log_failure(r, "cannot annotate %s: %s", options->listing.annotate, why);
	if (annotation.source_error)
		log_warning("cannot show the text of %s: %s",
			    profile_string(profile, annotation.file),
			    source_explain(annotation.source_error));
	else if (source_may_be_another(&annotation.source, profile, annotation.file))
		log_warning(
			"%s may be another file than %s: only the name matches, and no function's start confirms it",
			annotation.source.path, profile_string(profile, annotation.file));
	else if ((change = source_change(&annotation.source, profile, annotation.file)))
		log_warning(
			"%s has changed since it was profiled: %s. Times may stand beside the wrong lines",
			annotation.source.path, change);
	return 0;
}

int tables_check(const struct profile *profile, const struct format_options *options)
{
	const struct grouping *groups = &options->groups;

	for (size_t i = 0; groups->is_given && profile_sample_count(profile) && i < groups->count;
	     i++)
		if (!group_key_occurs(profile, groups->keys[i]) &&
		    strcmp(groups->keys[i], "container") != 0) /* `[host]` is an answer */
			group_warn_of_absence(profile, groups->keys[i], "--group-by");
	return options->listing.annotate ? check_annotation(profile, options) : 0;
}
