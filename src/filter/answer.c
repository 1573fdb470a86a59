#include "filter/answer.h"

#include "filter/calls/find.h"
#include "filter/notebooks.h"
#include "output/tables/tables.h"
#include "profile/rewrite.h"

static bool changes_profile(const struct question *question)
{
	const struct filters *filters = question->filters;

	return filters_select_any(filters) || filters->app_only || filters->own_code.count ||
	       filters->hidden.count || question->calls->slower_than_ns ||
	       question->calls->blocking_ns;
}

/* --app implies --app-only, but not in a page, which has a switch for own code. */
static void drop_frames(const struct question *question, struct renditions *profiles)
{
	struct filters implied = *question->filters;

	if (implied.own_code.count && !implied.app_only) {
		implied.app_only = true;
		if (outputs_have(question->outputs, "html")) {
			profiles->page = profile_copy(profiles->shown);
			filters_drop_frames(question->filters, question->frames, &profiles->page);
		}
	}
	filters_drop_frames(&implied, question->frames, &profiles->shown);
}

int answer_find(const struct question *question, struct profile *profile, struct answer *answer)
{
	struct format_options *options = &answer->outputs.options;
	struct renditions *profiles = &answer->profiles;
	int r;

	answer->outputs = *question->outputs;
	notebooks_name_cells(&options->source_folders, &profile);
	if (question->frames)
		frame_filter_warn(question->frames, profile);
	filters_warn(question->filters, profile);

	profiles->shown = profile;
	if (question->keeps_recording && changes_profile(question))
		profiles->recording = TAKE(profiles->shown, profile_copy(profile));
	r = calls_find(question->calls, &profiles->shown, &answer->calls);
	options->calls = call_query_is_empty(question->calls) ? NULL : &answer->calls;
	filters_select_samples(question->filters, &profiles->shown);
	drop_frames(question, profiles);

	/* That no call was slow is an answer. */
	if ((!options->calls || answer->calls.items.count) &&
	    filters_warn_of_emptiness(profiles->shown) && profiles->recording &&
	    !outputs_have(question->outputs, "pprof"))
		outputs_rescue(profiles->recording, options);
	return r ?: tables_check(profiles->shown, options);
}

void answer_clear(struct answer *answer)
{
	profile_free(TAKE_PTR(answer->profiles.shown));
	profile_free(TAKE_PTR(answer->profiles.page));
	profile_free(TAKE_PTR(answer->profiles.recording));
	calls_clear(&answer->calls);
}
