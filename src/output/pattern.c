#include "output/pattern.h"

#include <string.h>

#include "base/text.h"
#include "output/display.h"

void pattern_init(struct pattern *pattern, const char *text)
{
	const char *close = strchr(text, ']');

	/* Taken as a pattern, `[gc]` or `_[k]` would match nearly every frame. */
	bool is_marker = text[*text == '_'] == '[' && close && !close[1];
	int status = is_marker ? REG_BADPAT : regcomp(&pattern->regex, text, REG_EXTENDED);

	if (status == REG_ESPACE)
		out_of_memory();
	pattern->text = text;
	pattern->is_compiled = status == 0;
}

void pattern_clear(struct pattern *pattern)
{
	if (TAKE(pattern->is_compiled, false))
		regfree(&pattern->regex);
}

bool pattern_is_in(const struct pattern *pattern, const char *text)
{
	return strstr(text, pattern->text) ||
	       (pattern->is_compiled && regexec(&pattern->regex, text, 0, NULL, 0) == 0);
}

/* POSIX finds the longest of the first matches, so one that covers the text is not missed. */
bool pattern_is_all_of(const struct pattern *pattern, const char *text)
{
	regmatch_t match;

	return strcmp(text, pattern->text) == 0 ||
	       (pattern->is_compiled && regexec(&pattern->regex, text, 1, &match, 0) == 0 &&
		match.rm_so == 0 && !text[match.rm_eo]);
}

static bool is_in_frame(const struct pattern *pattern, const struct profile *profile,
			const char *const *files, frame_id id)
{
	autofree char *name = display_name(profile, id);
	autofree char *function = display_frame(profile, files, id, false);
	autofree char *line = display_frame(profile, files, id, true);
	autofree char *usual_function = display_frame(profile, NULL, id, false);
	autofree char *usual_line = display_frame(profile, NULL, id, true);
	const char *texts[] = {name, function, line, usual_function, usual_line};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (pattern_is_in(pattern, texts[i]))
			return true;

	/* How much of a path is shown depends on the other files, which a script can't know of. */
	return text_ends_with(profile_string(profile, file_of_frame(profile, id)), pattern->text) ||
	       display_frame_can_read(profile, id, pattern->text);
}

bool pattern_mark_frames(const char *text, const struct profile *profile, bool *matches)
{
	autofree const char **files = file_names_of(profile);
	cleanup(pattern_clear) struct pattern pattern;
	bool any = false;

	pattern_init(&pattern, text);
	for (frame_id id = 0; id < profile_frame_count(profile); id++)
		if (is_in_frame(&pattern, profile, files, id))
			any = matches[id] = true;
	return any;
}
