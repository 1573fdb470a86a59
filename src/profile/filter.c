#include "profile/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "profile/rewrite.h"

static bool is_hidden(const struct frame_filter *filter, const char *path)
{
	array_each(pattern, &filter->hidden_libraries)
		if (fnmatch(*pattern, strchr(*pattern, '/') ? path : path_basename(path), 0) == 0)
			return true;
	return false;
}

static bool is_kept(const struct frame_filter *filter, const struct profile *profile, frame_id id)
{
	const struct mapping *mapping =
		profile_mapping(profile, profile_frame(profile, id)->mapping);

	if (filter->python_only)
		return mapping->kind == FRAME_PYTHON;
	if (mapping->kind == FRAME_INTERPRETER && !filter->interpreter_frames)
		return false;
	return !mapping->path || !is_hidden(filter, profile_string(profile, mapping->path));
}

static void filter_frame(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	const struct frame_filter *filter = rewrite->context;
	struct frame frame;

	if (!is_kept(filter, rewrite->from, id))
		return;
	frame = rewrite_import_frame(rewrite, id);
	if (filter->no_lines)
		frame.line = 0;
	array_push(out, profile_add_frame(rewrite->to, &frame));
}

struct profile *profile_filter(const struct profile *profile, const struct frame_filter *filter)
{
	struct rewrite rewrite = {
		.from = profile,
		.to = profile_new(profile_info(profile)),
		.frame = filter_frame,
		.if_empty = MARKER_NATIVE,
		.context = (void *)filter,
	};

	rewrite_run(&rewrite);
	return rewrite.to;
}
