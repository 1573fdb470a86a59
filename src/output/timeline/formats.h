/* The formats that need a timeline in their options, and so can only come from a recording. */
#pragma once

#include "output/format.h"

extern const struct format trace_format;
extern const struct format speedscope_format;

/* Each returns NULL if it isn't one of these. */
const struct format *timeline_format_by_name(const char *name);
const struct format *timeline_format_by_path(const char *path);

bool format_needs_timeline(const struct format *format);

/* `worker-3 (4720)`, or for a task `fetch-7 in MainThread (4711)`. */
char *timeline_track_name(const struct profile *profile, labels_id labels);
