#include "filter/app_only.h"

#include <string.h>

#include "output/own_code.h"
#include "profile/rewrite.h"

struct trimming {
	const bool *is_own;
	frame_id *copies; /* by frame: 1 + the new one, once it has been needed */
};

static frame_id copy_of(const struct rewrite *rewrite, frame_id id)
{
	const struct trimming *trimming = rewrite->context;

	if (!trimming->copies[id]) {
		struct frame frame = rewrite_import_frame(rewrite, id);

		/* One call would otherwise be split by the lines of a function that isn't shown. */
		frame.line = trimming->is_own[id] ? frame.line : 0;
		trimming->copies[id] = 1 + profile_add_frame(rewrite->to, &frame);
	}
	return trimming->copies[id] - 1;
}

/* Such as `[task]`, `[truncated]` and `[gc]`, which belong to no library. */
static bool is_python_marker(const struct profile *profile, frame_id id)
{
	return profile_frame_kind(profile, id) == FRAME_PYTHON && !profile_frame(profile, id)->file;
}

/* Own code may be among the frames that are missing. */
static bool is_gap(const struct profile *profile, frame_id id)
{
	const char *name = profile_string(profile, profile_frame(profile, id)->name);

	return is_python_marker(profile, id) &&
	       (strcmp(name, MARKER_TRUNCATED) == 0 || strcmp(name, MARKER_UNKNOWN) == 0 ||
		strcmp(name, MARKER_BEFORE_BROOD) == 0 || strcmp(name, MARKER_INHERITED) == 0);
}

static bool may_have_own_code(const struct rewrite *rewrite, struct stack stack)
{
	const struct trimming *trimming = rewrite->context;

	for (size_t i = 0; i < stack.depth; i++)
		if (trimming->is_own[stack.frames[i]] || is_gap(rewrite->from, stack.frames[i]))
			return true;
	return false;
}

static void trim_stack(const struct rewrite *rewrite, struct stack stack, frame_list *out)
{
	const struct trimming *trimming = rewrite->context;
	bool follows_own = false;

	if (!may_have_own_code(rewrite, stack)) {
		array_push(out, profile_add_marker(rewrite->to, FRAME_PYTHON, MARKER_NO_OWN_CODE));
		return;
	}
	for (size_t i = 0; i < stack.depth; i++) {
		frame_id id = stack.frames[i];

		/* A kernel frame right below Python's is a fault or an interrupt, and no call. */
		if (trimming->is_own[id] || is_python_marker(rewrite->from, id) ||
		    (follows_own && profile_frame_kind(rewrite->from, id) != FRAME_KERNEL))
			array_push(out, copy_of(rewrite, id));
		follows_own = trimming->is_own[id];
	}
}

struct profile *profile_app_only(const struct profile *profile, const string_list *patterns)
{
	autofree bool *is_own = own_code_frames(profile, patterns);
	autofree frame_id *copies = xcalloc(profile_frame_count(profile), sizeof(*copies));
	struct rewrite rewrite = {
		.from = profile,
		.to = profile_new(profile_info(profile)),
		.stack = trim_stack,
		.context = &(struct trimming){is_own, copies},
	};

	rewrite_run(&rewrite);
	return rewrite.to;
}
