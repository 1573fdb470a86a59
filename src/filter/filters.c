#include "filter/filters.h"

#include <string.h>

#include "base/log.h"
#include "filter/app_only.h"
#include "filter/where.h"
#include "output/idle.h"
#include "output/own_code.h"
#include "output/pattern.h"
#include "profile/rewrite.h"

#define MARKER_HIDDEN "[hidden]"

/* Each is NULL if its filter isn't in use. */
struct verdicts {
	bool *labels_pass, *is_idle, *is_in_focus;
};

void filters_clear(struct filters *filters)
{
	array_free(&filters->where);
	array_free(&filters->focus);
	array_free(&filters->hidden);
	array_free(&filters->own_code);
}

static void verdicts_clear(struct verdicts *verdicts)
{
	free(verdicts->labels_pass);
	free(verdicts->is_idle);
	free(verdicts->is_in_focus);
}

static bool *frames_matching(const struct profile *profile, const string_list *patterns)
{
	bool *matches = xcalloc(profile_frame_count(profile), sizeof(*matches));

	array_each(pattern, patterns)
		pattern_mark_frames(*pattern, profile, matches);
	return matches;
}

static bool has_frame(struct stack stack, const bool *frames)
{
	for (size_t i = 0; i < stack.depth; i++)
		if (frames[stack.frames[i]])
			return true;
	return false;
}

static bool passes(const struct rewrite *rewrite, uint32_t index)
{
	const struct verdicts *verdicts = rewrite->context;
	const struct sample *sample = profile_sample(rewrite->from, index);

	if (verdicts->labels_pass && !verdicts->labels_pass[sample->labels])
		return false;
	if (verdicts->is_idle && verdicts->is_idle[index])
		return false;
	return !verdicts->is_in_focus ||
	       has_frame(profile_stack(rewrite->from, sample->stack), verdicts->is_in_focus);
}

bool filters_select_any(const struct filters *filters)
{
	return filters->where.count || filters->no_idle || filters->focus.count;
}

void filters_select_samples(const struct filters *filters, struct profile **profile)
{
	const struct profile *from = *profile;
	struct rewrite rewrite = {.from = from, .keeps = passes};
	struct profile_info info = *profile_info(from);
	cleanup(verdicts_clear) struct verdicts verdicts = {
		filters->where.count ? where_labels(from, &filters->where) : NULL,
		filters->no_idle ? idle_samples(from) : NULL,
		filters->focus.count ? frames_matching(from, &filters->focus) : NULL,
	};

	if (!filters_select_any(filters))
		return;
	info.whole = info.whole ?: profile_total_weight(from);
	/* The kernel's figure is for all samples together. */
	info.accounted_ns = info.accounted_bytes = 0;
	rewrite.to = profile_new(&info);
	rewrite.context = &verdicts;
	rewrite_run(&rewrite);
	profile_free(TAKE(*profile, rewrite.to));
}

static void hide_frame(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	const bool *is_hidden = rewrite->context;
	struct frame frame;

	if (is_hidden[id])
		return;
	frame = rewrite_import_frame(rewrite, id);
	array_push(out, profile_add_frame(rewrite->to, &frame));
}

static struct profile *without_frames(const struct profile *profile, const string_list *patterns)
{
	autofree bool *is_hidden = frames_matching(profile, patterns);
	struct rewrite rewrite = {
		.from = profile,
		.to = profile_new(profile_info(profile)),
		.frame = hide_frame,
		.if_empty = MARKER_HIDDEN,
		.context = is_hidden,
	};

	rewrite_run(&rewrite);
	return rewrite.to;
}

/* --hide is last, or a hidden library call would give way to the next one. */
void filters_drop_frames(const struct filters *filters, const struct frame_filter *frames,
			 struct profile **profile)
{
	if (frames)
		profile_free(TAKE(*profile, profile_filter(*profile, frames)));
	if (filters->app_only)
		profile_free(TAKE(*profile, profile_app_only(*profile, &filters->own_code)));
	if (filters->hidden.count)
		profile_free(TAKE(*profile, without_frames(*profile, &filters->hidden)));
}

void filters_apply(const struct filters *filters, const struct frame_filter *frames,
		   struct profile **profile)
{
	filters_select_samples(filters, profile);
	filters_drop_frames(filters, frames, profile);
}

static bool is_any(const bool *flags, size_t count)
{
	return memchr(flags, true, count);
}

static void warn_of_patterns(const struct profile *profile, const char *flag,
			     const string_list *patterns)
{
	autofree bool *matches = xcalloc(profile_frame_count(profile), sizeof(*matches));

	array_each(pattern, patterns)
		if (!pattern_mark_frames(*pattern, profile, matches))
			log_warning(
				"no stack has a frame that matches %s '%s'. It takes a part of a frame's text or a POSIX extended pattern, and case matters",
				flag, *pattern);
}

static void warn_of_idleness(const struct profile *profile)
{
	autofree bool *idle = idle_samples(profile);

	if (!measure_is(&profile_info(profile)->measure, "wall"))
		log_warning("--no-idle drops nothing: only --mode wall samples waiting threads");
	else if (!is_any(idle, profile_sample_count(profile)))
		log_warning(
			"--no-idle drops nothing: no thread was seen to wait for work. To drop others, use --where 'thread!=NAME'");
}

static bool has_own_code(const struct profile *profile, const string_list *patterns)
{
	autofree bool *own = own_code_frames(profile, patterns);

	return is_any(own, profile_frame_count(profile));
}

/* Folded files have only the ends of paths. */
static bool has_whole_paths(const struct profile *profile)
{
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		if (*profile_string(profile, profile_frame(profile, id)->file) == '/')
			return true;
	return false;
}

static void warn_of_own_code(const struct filters *filters, const struct profile *profile)
{
	array_each(pattern, &filters->own_code)
		if (!has_own_code(profile, &(string_list){pattern, 1, 1}))
			log_warning(
				"no Python file matches --app '%s'. It takes a part of a path or a POSIX extended pattern, and case matters",
				*pattern);
	if (!filters->app_only || filters->own_code.count)
		return;
	if (!has_own_code(profile, &filters->own_code))
		log_warning(
			"--app-only finds no Python code outside the standard library and installed packages. Name yours with --app");
	else if (!has_whole_paths(profile))
		log_warning(
			"--app-only can't tell libraries by the short paths of this profile. Name your code with --app");
}

void filters_warn(const struct filters *filters, const struct profile *profile)
{
	if (!profile_sample_count(profile))
		return;
	array_each(condition, &filters->where)
		where_warn(profile, *condition);
	if (filters->no_idle)
		warn_of_idleness(profile);
	warn_of_patterns(profile, "--focus", &filters->focus);
	warn_of_patterns(profile, "--hide", &filters->hidden);
	warn_of_own_code(filters, profile);
}

bool filters_warn_of_emptiness(const struct profile *filtered)
{
	bool is_empty = profile_info(filtered)->whole && !profile_sample_count(filtered);

	if (is_empty)
		log_warning("no sample passes the filters");
	return is_empty;
}
