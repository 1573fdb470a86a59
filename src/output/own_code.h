/* Which Python frames are the user's own code. */
#pragma once

#include "base/string_list.h"
#include "profile/profile.h"

/*
 * A new array that says it of each frame. With patterns (see pattern.h), own code is that in the
 * files that match one. Without, it is what lies outside the standard library and installed
 * packages.
 */
bool *own_code_frames(const struct profile *profile, const string_list *patterns);

/* If the path is in the standard library or an installed package, its end: `flask/app.py`. */
const char *installed_path(const char *path);
