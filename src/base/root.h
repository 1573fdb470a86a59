/* Opening files in a tree that somebody else controls, such as a container's root. For helpers. */
#pragma once

#include <sys/stat.h>

enum root_links {
	ROOT_FOLLOW_LINKS,
	ROOT_REFUSE_LINK, /* as the path's last part */
};

/*
 * Opens a regular file for reading, without ever waiting for a writer or opening a device. No link
 * and no `..` leads out of the root. Returns the descriptor; -EMEDIUMTYPE for another kind of file.
 */
int root_open(int root_fd, const char *path, enum root_links links);

/* An O_PATH descriptor of a folder, found in the same way. */
int root_open_folder(int root_fd, const char *path);

/* The two steps of root_open(), since merely opening a device can have effects. */
int root_find(int root_fd, const char *path, int flags);
int open_if_regular(int handle, struct stat *status);
