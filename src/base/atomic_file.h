/* Writing a file so that it appears whole or not at all. No link is ever followed. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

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

/* A file under a temporary name. A zeroed one is closed. */
struct atomic_file {
	FILE *stream;
	int folder_fd; /* borrowed */
	char name[sizeof(TEMPORARY_PREFIX) + 16];
};

int atomic_file_open(int folder_fd, struct atomic_file *ret);

/* Puts what was written to its stream on the disk, and gives it its name. */
int atomic_file_commit(const struct atomic_file *file, const char *name, enum file_flags flags);

/* Unless it was committed, nothing of it stays. */
void atomic_file_close(struct atomic_file *file);

/* Opens the folder that a file of this path is in, or would be. */
int file_open_folder(const char *path);

/* Whether a file could be made in this folder now. */
int file_check_folder(int folder_fd);

int file_write_bytes(int folder_fd, const char *name, struct bytes bytes, enum file_flags flags);

/* Makes or replaces a symbolic link in one step. */
int file_link(int folder_fd, const char *name, const char *target);

/* Removes the unfinished files of a brood that was killed, but not those of one that is at work. */
void file_clear_leftovers(int folder_fd);
