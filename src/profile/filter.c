#include "profile/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "profile/rewrite.h"

static bool names_library(const char *pattern, const char *path)
{
	return fnmatch(pattern, strchr(pattern, '/') ? path : path_basename(path), 0) == 0;
}

static bool is_hidden(const struct frame_filter *filter, const char *path)
{
	array_each(pattern, &filter->hidden_libraries)
		if (names_library(*pattern, path))
			return true;
	return false;
}

bool frame_filter_keeps(const struct frame_filter *filter, const struct profile *profile,
			mapping_id id)
{
	const struct mapping *mapping = profile_mapping(profile, id);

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

	if (!frame_filter_keeps(filter, rewrite->from, profile_frame(rewrite->from, id)->mapping))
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

static bool has_library(const struct profile *profile, const char *pattern)
{
	for (mapping_id id = 0; id < profile_mapping_count(profile); id++) {
		string_id path = profile_mapping(profile, id)->path;

		if (path && names_library(pattern, profile_string(profile, path)))
			return true;
	}
	return false;
}

void frame_filter_warn(const struct frame_filter *filter, const struct profile *profile)
{
	array_each(pattern, &filter->hidden_libraries)
		if (profile_sample_count(profile) && !has_library(profile, *pattern))
			log_warning(
				"no native library matches --hide-library '%s'. To drop Python's frames, use --hide",
				*pattern);
}
