/* The daemon's folder of profiles, which it holds locked. It is whatever lies at its path now. */
#pragma once

#include "base/array.h"
#include "base/atomic_file.h"
#include "daemon/store/retention.h"
#include "output/stored_name.h"

struct rendered_file {
	const struct format *format;
	struct bytes bytes;
};

/* One profile as the files that it will be. */
struct rendered_profile {
	uint64_t start_ns;
	uint32_t killed_pid;		   /* as in its name */
	ARRAY(struct rendered_file) files; /* pprof first */
};

struct folder;

struct folders {
	struct folder *main, *memory;
};

void folders_close(struct folders *folders);

/* Creates it if it is missing, and clears leftovers. -EWOULDBLOCK if another daemon has it. */
int folder_open(const char *path, struct folder **ret);

/* The same for one that is made again whenever it is missing from its parent, but never that. */
int subfolder_open(const char *path, struct folder **ret);

void folder_close(struct folder *folder);
DEFINE_CLEANUP(struct folder *, folder_close);

const char *folder_path(const struct folder *folder);

/* The words for an error of these functions. */
const char *folder_strerror(int error);

/* Creates it again if it has vanished. */
void folder_restore(const struct folder *folder);

/* Finds a name for the profile, after the time of its start, that is free in all its formats. */
int folder_find_name(struct folder *folder, const struct rendered_profile *rendered,
		     struct stored_name *ret);

/*
 * Stores it, never over another, and makes it the latest unless it is of a kill. Nothing of it
 * stays unless all does.
 */
int folder_add(struct folder *folder, const struct stored_name *name,
	       const struct rendered_profile *rendered);

/* The name of the pprof file that was added last, perhaps in an earlier run; or empty. */
const char *folder_latest(const struct folder *folder);

/* Deletes what is not to be kept, though never the latest, and returns what is left. */
struct folder_usage folder_prune(struct folder *folder, const struct retention *retention);
