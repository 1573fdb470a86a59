#include "report/report.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "filter/answer.h"
#include "output/display.h"
#include "report/diff.h"
#include "report/gather.h"

#define DESCRIPTORS_NEEDED 8 /* for the readers, and for an output and its folder */

void report_settings_clear(struct report_settings *settings)
{
	array_free(&settings->shown.paths);
	array_free(&settings->base.paths);
	selection_clear(&settings->selection);
	filters_clear(&settings->filters);
	array_free(&settings->filter.hidden_libraries);
	outputs_clear(&settings->outputs);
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

/* The profile of `shown` becomes the comparison. */
static int compare(const struct report_settings *settings, struct gathered *shown)
{
	cleanup(profile_freep) struct profile *now = TAKE_PTR(shown->profile);
	cleanup(gathered_clear) struct gathered base = {};
	autofree char *measure = display_measure(now), *base_measure = NULL;
	int r;

	if (settings->scaling == SCALED_TO_DURATION &&
	    measure_is_level(&profile_info(now)->measure))
		return log_failure(
			-ETIME,
			"memory is a level, which a longer profile doesn't raise. Leave out --scale duration");
	r = report_gather(settings, &settings->base, NULL, &base);
	if (r < 0)
		return r;
	warn_of_overlap(shown, &base);
	if (settings->selection.pids.count && profile_sample_count(now) &&
	    !profile_sample_count(base.profile))
		log_warning(
			"no sample of the base matches the selection. PIDs differ between runs, so give --pids those of both");
	r = profile_diff((struct diff_side){now, shown->unfiltered_total},
			 (struct diff_side){base.profile, base.unfiltered_total}, settings->scaling,
			 &shown->profile);
	base_measure = display_measure(base.profile);
	if (r == -EMEDIUMTYPE)
		return log_failure(
			r, "cannot compare %s with %s. Give --diff a base that measures the same",
			measure, base_measure);
	if (r == -ENODATA)
		return log_failure(
			-ETIME,
			"--scale duration needs the durations of both sides, and a folded file has none. Use --scale total or none");
	if (r < 0)
		return log_failure(r, "once it is scaled, the base adds up to more than 2^63");
	return 0;
}

static int write_answer(const struct report_settings *settings, struct profile *profile,
			const struct history *history)
{
	struct question question = {.filters = &settings->filters,
				    .frames = &settings->filter,
				    .calls = &settings->calls,
				    .outputs = &settings->outputs};
	cleanup(answer_clear) struct answer answer = {};
	int r;

	if (selection_names_any(&settings->selection) && !profile_sample_count(profile))
		log_warning(
			"no sample matches the selection. To see what there is, leave it out and add --group-by container,unit,pid");
	r = answer_find(&question, profile, &answer);
	answer.outputs.options.history = history;
	r = r ?: outputs_write(&answer.outputs, &answer.profiles);
	return r == 0 && settings->gate.is_set ? gate_judge(settings->gate, answer.profiles.shown)
					       : r;
}

static int check_timelines(const struct outputs *outputs, const struct gathered *shown)
{
	if (measure_is_level(&profile_info(shown->profile)->measure) &&
	    outputs_take_levels(outputs))
		return 0;
	return outputs_need_timeline(outputs) ? gathered_require_times(shown, "a timeline") : 0;
}

int report_run(const struct report_settings *settings)
{
	cleanup(history_clear) struct history history = {};
	cleanup(gathered_clear) struct gathered shown = {};
	autofree char *shortage = shortage_ahead(DESCRIPTORS_NEEDED, 0);
	const struct outputs *outputs = &settings->outputs;
	bool compares = settings->base.paths.count;
	/* Only the page shows time, and keeping it takes memory. */
	bool with_history = outputs_have(outputs, "html") && !compares;
	int r = shortage ? log_failure(-EMFILE, "%s", shortage) : outputs_check(outputs);

	if (r == 0)
		r = report_gather(settings, &settings->shown, with_history ? &history : NULL,
				  &shown);
	if (r == 0)
		r = check_timelines(outputs, &shown);
	if (r == 0 && !call_query_is_empty(&settings->calls))
		r = gathered_require_times(&shown,
					   settings->calls.pattern ? "--calls" : "--blocking");
	if (r == 0 && compares)
		r = compare(settings, &shown);
	return r ?: write_answer(settings, TAKE_PTR(shown.profile), &history);
}
