/* Opening files in a tree that somebody else controls, such as a container's root. For helpers. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

/*
 * An O_PATH descriptor, or a negative errno. No link and no `..` leads out of the root. The flags
 * may be O_DIRECTORY or O_NOFOLLOW.
 */
int root_find(int root_fd, const char *path, int flags);

/*
 * Trades an O_PATH descriptor for one that reads, or passes on an error. It never opens a device or
 * waits for a writer: -EMEDIUMTYPE unless the file is a regular one.
 */
int open_regular(int path_fd, struct stat *status);
