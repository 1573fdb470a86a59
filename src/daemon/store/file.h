/* Writing a file so that it appears whole or not at all. No link is ever followed. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "output/format.h"

struct owner {
	uid_t uid;
	gid_t gid;
};

struct file_contents {
	const struct profile *profile;
	const struct format *format;
	const struct format_options *options;
};

struct bytes {
	char *data;
	size_t size;
};

enum file_flags {
	FILE_REPLACE = 1 << 0, /* or else a name that is taken gives -EEXIST */
	FILE_PUBLIC = 1 << 1,  /* or else only its owner may read it */
};

/* A file that is being written has a name with this start, in the folder that it is meant for. */
#define TEMPORARY_PREFIX ".brood-tmp-"

/* Opens the folder that a file of this path is in, or would be. */
int file_open_folder(const char *path);

/* Whether a file could be made in this folder now. */
int file_check_folder(int folder_fd);

/* Only its owner, who may be NULL, can read it. -EEXIST if the name is taken, unless `replace`. */
int file_write(int folder_fd, const char *name, const struct file_contents *contents,
	       const struct owner *owner, bool replace);

int file_write_bytes(int folder_fd, const char *name, struct bytes bytes, enum file_flags flags);

/* Makes or replaces a symbolic link in one step. */
int file_link(int folder_fd, const char *name, const char *target);

/* Removes the unfinished files of a brood that was killed, but not those of one that is at work. */
void file_clear_leftovers(int folder_fd);
