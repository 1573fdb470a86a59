/* How much of a file's path is shown. */
#pragma once

#include "profile/profile.h"

/* What follows the innermost folder that modules are installed in: `flask/app.py`. Else NULL. */
const char *file_module_path(const char *path);

/* Whether the path is that of a Jupyter cell, `/tmp/ipykernel_4711/2893471203.py`. */
bool file_cell_hash(const char *path, uint32_t *ret);

/* New text for such a path or one of IPython's: `<cell 2893471203>`, `<cell 3>`. Else NULL. */
char *file_cell_name(const char *path);

/* The file that a frame's text names: its source if it is Python's, else its library. Or 0. */
string_id file_of_frame(const struct profile *profile, frame_id id);

/* The end of that file's path that is shown unless another file would read the same. */
const char *file_usual_name(const struct profile *profile, frame_id id);

/*
 * A new array of what is shown of each file, by the string of its path: the usual name, or as much
 * more as tells it from all others. It points into the profile.
 */
const char **file_names_of(const struct profile *profile);
