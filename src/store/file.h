/* Writing a profile to a file, which appears whole or not at all, and only its owner may read. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "format/format.h"

struct owner {
	uid_t uid;
	gid_t gid;
};

struct file_contents {
	const struct profile *profile;
	const struct format *format;
	const struct format_options *options;
};

/* A file that is being written has a name with this start, in the folder that it is meant for. */
#define TEMPORARY_PREFIX ".brood-tmp-"

/* Whether a file could be made in this folder now. */
int file_check_folder(int folder_fd);

/* Gives -EEXIST if the name is taken, unless `replace`. No link is followed. `owner` may be NULL.
 */
int file_write(int folder_fd, const char *name, const struct file_contents *contents,
	       const struct owner *owner, bool replace);

/* Makes or replaces a symbolic link in one step. */
int file_link(int folder_fd, const char *name, const char *target);
