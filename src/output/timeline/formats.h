/* Former names, until their callers have moved to output/format.h. */
#pragma once

#include "output/format.h"

static inline const struct format *if_timeline(const struct format *format, bool needs)
{
	return format && format->needs_timeline == needs ? format : NULL;
}

#define format_by_name(name) if_timeline(format_find(name), false)
#define format_by_path(path) if_timeline(format_for_path(path), false)
#define format_at(index) if_timeline(all_formats[index], false)
#define timeline_format_by_name(name) if_timeline(format_find(name), true)
#define timeline_format_by_path(path) if_timeline(format_for_path(path), true)
#define format_needs_timeline(format) ((format)->needs_timeline)
