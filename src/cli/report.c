/* brood report: stored profiles, joined, filtered, compared and converted. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/child.h"
#include "cli/command.h"
#include "cli/outputs.h"
#include "cli/report_gather.h"
#include "output/display.h"
#include "output/timeline/formats.h"
#include "profile/diff.h"

#define DESCRIPTORS_NEEDED 8 /* for the readers, and for an output and its folder */

struct report {
	const struct options *options;
	struct time_range range, base_range;
	bool compares;
	output_list outputs;
	struct history history;
	struct gathered shown; /* its profile becomes the comparison, if there is one */
};

static void report_clear(struct report *report)
{
	outputs_clear(&report->outputs);
	history_clear(&report->history);
	gathered_clear(&report->shown);
}

static int choose_ranges(struct report *report)
{
	const struct report_options *options = &report->options->report;
	uint64_t now = clock_ns(CLOCK_REALTIME), ago = options->diff_ago_ns;
	bool base_has_range = options->diff_since || options->diff_until;

	report->compares = options->bases.count || base_has_range || ago;
	if (time_range_parse(options->since, options->until, now, &report->range) < 0)
		return log_failure(-EINVAL, "--until must be later than --since");
	if (time_range_parse(options->diff_since, options->diff_until, now, &report->base_range) <
	    0)
		return log_failure(-EINVAL, "--diff-until must be later than --diff-since");
	if (!ago)
		return 0;

	if (!options->since || base_has_range)
		return log_failure(
			-EINVAL,
			"--diff-ago needs --since, and takes the place of --diff-since and --diff-until");
	report->base_range.since = MAX(report->range.since, ago) - ago;
	report->base_range.until = MAX(options->until ? report->range.until : now, ago) - ago;
	return 0;
}

static bool writes(const struct report *report, const char *format)
{
	array_each(output, &report->outputs)
		if (output->format == format_by_name(format))
			return true;
	return false;
}

static int choose_outputs(struct report *report)
{
	const struct options *options = report->options;
	struct options to_stdout = {
		.outputs = {.items = (char *[]){"-"}, .count = 1},
		.format = options->format ?: format_by_name("text"),
	};

	array_each(path, &options->outputs)
		if (!options->format && timeline_format_by_path(*path))
			return log_failure(
				-EINVAL,
				"cannot write %s: its format needs the time of each sample, which stored profiles lack. Give it to `brood record -o`",
				*path);
	if (outputs_choose(options->outputs.count ? options : &to_stdout, &report->outputs) < 0)
		return -EINVAL;
	if (report->compares && writes(report, "pprof"))
		return log_failure(
			-EINVAL,
			"pprof cannot hold a comparison. Write .html, .svg, .txt or .folded");
	if (options->report.tree && !writes(report, "text"))
		return log_failure(-EINVAL,
				   "--tree is for text. Leave out -o, or write a .txt file");
	return 0;
}

static void warn_of_overlap(const struct gathered *now, const struct gathered *base)
{
	uint32_t count = gathered_overlap(now, base);
	autofree char *profiles = text_counted(count, "{profile is|profiles are}");

	if (count)
		log_warning(
			"%s on both sides of the comparison, which hides changes. Profiles are taken whole, so choose ranges that are longer than one, and apart",
			profiles);
}

static int compare(struct report *report)
{
	const struct report_options *options = &report->options->report;
	cleanup(profile_freep) struct profile *now = TAKE_PTR(report->shown.profile);
	cleanup(gathered_clear) struct gathered base = {};
	autofree char *measure = display_measure(now), *base_measure = NULL;
	int r = report_gather(report->options,
			      options->bases.count ? &options->bases : &options->inputs,
			      report->base_range, NULL, &base);

	if (r < 0)
		return r;
	warn_of_overlap(&report->shown, &base);
	r = profile_diff((struct diff_side){now, report->shown.unfiltered_total},
			 (struct diff_side){base.profile, base.unfiltered_total},
			 &report->shown.profile);
	base_measure = display_measure(base.profile);
	if (r == -EMEDIUMTYPE)
		return log_failure(
			r, "cannot compare %s with %s. Give --diff a base that measures the same",
			measure, base_measure);
	if (r < 0)
		return log_failure(
			r, "scaled to the same duration, the base adds up to more than 2^63");
	return 0;
}

static void warn_if_empty(const struct report *report)
{
	const struct options *options = report->options;

	if (profile_sample_count(report->shown.profile))
		return;
	if (options->pids.count || !selector_is_empty(&options->selector))
		log_warning(
			"no sample matches the selection. To see what there is, leave it out and add --tree --group-by container,unit,pid");
	else if (options->report.focus.count)
		log_warning("no stack has a frame that matches --focus. Case matters");
}

int run_report(const struct options *options)
{
	cleanup(report_clear) struct report report = {.options = options};
	struct format_options format_options = options->format_options;
	autofree char *shortage = shortage_ahead(DESCRIPTORS_NEEDED, 0);
	struct owner caller;
	bool with_history;

	if (!options->report.inputs.count)
		return log_failure(
			EXIT_USAGE,
			"brood report needs an INPUT: a profile, or a daemon's folder such as /var/lib/brood");
	if (choose_ranges(&report) < 0 || choose_outputs(&report) < 0)
		return EXIT_USAGE;
	if (shortage)
		return log_failure(EXIT_FAILURE, "%s", shortage);

	/* Only the page shows time, and keeping it takes memory. */
	with_history = writes(&report, "html") && !report.compares;
	if (outputs_check(&report.outputs) < 0 ||
	    report_gather(options, &options->report.inputs, report.range,
			  with_history ? &report.history : NULL, &report.shown) < 0 ||
	    (report.compares && compare(&report) < 0))
		return EXIT_FAILURE;
	warn_if_empty(&report);

	format_options.history = &report.history;
	if (options->report.tree)
		format_options.text = TEXT_TREE;
	else if (!options->outputs.count && !options->format)
		format_options.text = TEXT_LIST;

	/* Other outputs may follow one whose reader has had enough. */
	signal(SIGPIPE, SIG_IGN);
	return outputs_write(&report.outputs, report.shown.profile, &format_options,
			     sudo_caller(&caller) ? &caller : NULL) < 0
		       ? EXIT_FAILURE
		       : EXIT_SUCCESS;
}
