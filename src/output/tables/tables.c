#include "output/tables/tables.h"

#include <errno.h>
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

static const char *explain_source_error(int error)
{
	switch (error) {
	case -ENOENT:
		return "it is not on this machine. Say with --source-dir where it is";
	case -EFBIG:
		return "it is larger than the limit of 16 MiB";
	case -EILSEQ:
	case -EMEDIUMTYPE:
		return "it is no text file";
	default:
		return strerror(-error);
	}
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
			    explain_source_error(annotation.source_error));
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
