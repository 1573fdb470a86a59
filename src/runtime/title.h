/* What to call a process. */
#pragma once

#include <stdbool.h>

#include "base/cursor.h"

/*
 * From the kernel's name for it and its NUL-separated arguments: the script or module that a
 * `python` runs, or else the kernel's name, completed if it was cut. Never any other argument, as
 * those may hold secrets. The dynamic loader goes by what it runs. NULL for a worker of
 * multiprocessing, which goes by its parent's name.
 */
char *process_title(const char *comm, struct cursor arguments);
