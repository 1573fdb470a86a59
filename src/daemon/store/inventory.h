/*
 * The daemon's own files in a folder. Looking at a week of them takes longer than writing a
 * profile, so the oldest and the sum of the rest are remembered, for as long as the folder has the
 * same names.
 */
#pragma once

#include <sys/stat.h>

#include "base/array.h"
#include "output/stored_name.h"

struct stored_file {
	struct stored_name name;
	uint64_t size;
	uint64_t modified_ns;
	bool from_the_future;
};

/* A zeroed one is outdated. */
struct inventory {
	ARRAY(struct stored_file) files; /* the oldest first; all of them, until it is shortened */
	uint64_t other_profiles, other_bytes;

	uint64_t names;	      /* the sum of their hashes */
	uint64_t modified_ns; /* the folder's, when it had those; or 0 */
	time_t newest;
	size_t uses_left;
};

/* Whether it is a regular file of the daemon's user. */
bool is_own_file(int folder_fd, const char *name, struct stat *status);

void inventory_clear(struct inventory *inventory);

void inventory_read(struct inventory *inventory, int folder_fd, time_t now);

/* Keeps only as many `files` as are likely to be deleted before it is read again. */
void inventory_shorten(struct inventory *inventory);

/* Whether it can be used once more. If others have written in the folder, this reads its names. */
bool inventory_renew(struct inventory *inventory, int folder_fd, time_t now);

/* Around the daemon's own changes to the folder, which are noted one by one. */
void inventory_begin_change(struct inventory *inventory, int folder_fd);
void inventory_end_change(struct inventory *inventory, int folder_fd);

void inventory_note_added(struct inventory *inventory, const struct stored_name *name,
			  uint64_t size);
void inventory_note_deleted(struct inventory *inventory, const char *name);
