#include "report/focus.h"

#include <regex.h>
#include <string.h>

#include "base/text.h"
#include "output/display.h"
#include "profile/rewrite.h"

/* How much of a path is shown depends on the other files, which a script can't know of. */
static bool is_named(const struct profile *profile, frame_id id, const char *text)
{
	return text_ends_with(profile_string(profile, file_of_frame(profile, id)), text) ||
	       display_frame_can_read(profile, id, text);
}

static void mark_matches(const struct profile *profile, const char *const *files,
			 const char *pattern, bool *matches)
{
	const char *close = strchr(pattern, ']');

	/* Taken as a pattern, `[gc]` or `_[k]` would match nearly every frame. */
	bool is_marker = pattern[*pattern == '_'] == '[' && close && !close[1];
	regex_t regex;
	int status = is_marker ? REG_BADPAT : regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);
	bool compiled = status == 0;

	if (status == REG_ESPACE)
		out_of_memory();
	for (frame_id id = 0; id < profile_frame_count(profile); id++) {
		autofree char *name = display_name(profile, id);
		autofree char *function = display_frame(profile, files, id, false);
		autofree char *line = display_frame(profile, files, id, true);
		autofree char *usual_function = display_frame(profile, NULL, id, false);
		autofree char *usual_line = display_frame(profile, NULL, id, true);
		const char *texts[] = {name, function, line, usual_function, usual_line};

		matches[id] |= is_named(profile, id, pattern);
		for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
			matches[id] |= strstr(texts[i], pattern) ||
				       (compiled && regexec(&regex, texts[i], 0, NULL, 0) == 0);
	}
	if (compiled)
		regfree(&regex);
}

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
	autofree const char **files = file_names_of(profile);
	struct profile *focused = profile_new(profile_info(profile));

	array_each(pattern, patterns)
		mark_matches(profile, files, *pattern, matches);
	rewrite_run(&(struct rewrite){
		.from = profile, .to = focused, .sample = has_match, .context = matches});

	/* The kernel's figure is for all stacks together. */
	profile_edit_info(focused)->accounted_ns = 0;
	return focused;
}
