/* Opening the file behind a mapping, and no other. For helpers. */
#pragma once

#include "proc/maps.h"

/* Opens the very file that a live process has mapped, even if it has no name any more. */
int maps_open_mapped(pid_t tid, const struct map_entry *entry);

/* Opens the entry's path under a root, provided that it still leads to the file that was mapped. */
int maps_open_by_path(int root_fd, const struct map_entry *entry);
