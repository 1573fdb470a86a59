/* Which Python frames are the user's own code. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

#define MARKER_NO_OWN_CODE "[no own code]"

/*
 * A new array that says it of each frame. With patterns (see pattern.h), own code is that in the
 * files that match one. Without, it is what lies outside the standard library and installed
 * packages.
 */
bool *own_code_frames(const struct profile *profile, const string_list *patterns);

/* The weight by which a function is ranked. What is no own code follows all that has any. */
uint64_t own_code_rank(const char *function, uint64_t weight);

/* If the path is in the standard library or an installed package, its end: `flask/app.py`. */
const char *installed_path(const char *path);
