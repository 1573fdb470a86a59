#include "output/timeline/formats.h"

#include <string.h>

#include "base/text.h"
#include "output/display.h"

static const struct format *const formats[] = {&trace_format, &speedscope_format};

const struct format *timeline_format_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strcmp(name, formats[i]->name) == 0)
			return formats[i];
	return NULL;
}

const struct format *timeline_format_by_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (path_has_ending(path, formats[i]->endings[0]))
			return formats[i];
	return NULL;
}

bool format_needs_timeline(const struct format *format)
{
	return timeline_format_by_name(format->name);
}

char *timeline_track_name(const struct profile *profile, labels_id labels)
{
	string_id task = profile_labels(profile, labels)->text[LABEL_TASK];
	autofree char *thread =
		display_group(profile, labels, GROUP_THREAD) ?: xstrdup(MARKER_UNKNOWN);

	return task ? xasprintf("%s in %s", profile_string(profile, task), thread)
		    : TAKE_PTR(thread);
}
