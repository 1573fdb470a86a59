#include "report/focus.h"

#include "output/pattern.h"
#include "profile/rewrite.h"

static bool has_match(const struct rewrite *rewrite, struct sample *sample)
{
	struct stack stack = profile_stack(rewrite->from, sample->stack);
	const bool *matches = rewrite->context;

	for (size_t i = 0; i < stack.depth; i++)
		if (matches[stack.frames[i]])
			return true;
	return false;
}

struct profile *profile_focus(const struct profile *profile, const string_list *patterns)
{
	autofree bool *matches = xcalloc(profile_frame_count(profile), sizeof(*matches));
	struct profile *focused = profile_new(profile_info(profile));

	array_each(pattern, patterns)
		pattern_mark_frames(*pattern, profile, matches);
	rewrite_run(&(struct rewrite){
		.from = profile, .to = focused, .sample = has_match, .context = matches});

	/* The kernel's figure is for all stacks together. */
	profile_edit_info(focused)->accounted_ns = 0;
	return focused;
}
