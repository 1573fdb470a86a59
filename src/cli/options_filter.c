/* The options that say which samples and frames are shown. */
#include "cli/topics.h"
#include "filter/filters.h"
#include "filter/where.h"

#define FRAME_PATTERN "a part of a frame's text, or a POSIX extended pattern"

static const char *add_condition(void *conditions, const char *value)
{
	if (!where_is_valid(value))
		return "one label, = or !=, and a pattern, such as route=/orders or 'state!=running'";
	array_push((string_list *)conditions, value);
	return NULL;
}

/* clang-format off */
const struct option_spec filter_options[] = {
	{"where", 0, "NAME=PATTERN",
	 "only samples whose label matches as a whole, or with != doesn't; repeatable, and all must hold",
	 CUSTOM(filters, where, add_condition)},
	{"no-idle", 0, NULL, "drop threads and loops that are waiting for work",
	 SWITCH(filters, no_idle)},
	{"focus", 0, "PATTERN",
	 "only stacks with a frame that contains this text or matches this pattern; repeatable",
	 LIST(filters, focus, FRAME_PATTERN)},
	{"app-only", 0, NULL, "only your own frames, each with the library call that it makes",
	 SWITCH(filters, app_only)},
	{"app", 0, "PATTERN",
	 "like --app-only, for the files whose paths match; repeatable (all outside the standard library and installed packages)",
	 LIST(filters, own_code, "a part of a path, or a POSIX extended pattern")},
	{"hide", 0, "PATTERN", "drop the frames that match, and give their time to the caller; repeatable",
	 LIST(filters, hidden, FRAME_PATTERN)},
	{},
};
/* clang-format on */
