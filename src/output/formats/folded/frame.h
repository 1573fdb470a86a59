/* The ways in which profilers spell a frame of a folded stack. */
#pragma once

#include "profile/profile.h"

/*
 * Any text gives a frame. If the profiler is `for_python`, a file is taken for Python's whatever
 * its name, unless that is a library's or a compiled language's.
 */
frame_id folded_add_frame(struct profile *profile, const char *text, bool for_python);
