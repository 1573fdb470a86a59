/* Reading profiles: pprof and folded stacks, brood's own or another tool's, gzipped or not. */
#pragma once

#include <errno.h>

#include "base/cursor.h"
#include "base/units.h"
#include "profile/profile.h"

/* What one file may hold. docs/inputs.md states the same. */
#define READ_MAX_SIZE MIB(512) /* once unpacked */
#define READ_MAX_MEMORY MIB(2048)
#define READ_MAX_DEPTH 65536
#define READ_MAX_NAME KIB(64)

#define READ_FOLDED_FREQUENCY 99

/* A zeroed one, or NULL, gives the defaults. */
struct read_options {
	/* For a folded file that says neither what a sample is worth, nor of what. */
	uint64_t folded_frequency;
	const char *folded_mode;
	const struct profile_info *folded_like; /* gives whichever of those is missing */

	bool times;	     /* whether to read the time of each sample, where a file has it */
	bool allows_repeats; /* see profile_allow_repeats() */
};

/*
 * The contents tell the format; `-` is standard input. On failure returns a negative errno, and
 * sets `why` to new text that can follow the file's name and a colon. What had to be assumed is
 * logged. Any thread may call this.
 */
int profile_read(const char *path, const struct read_options *options, struct profile **ret,
		 char **why);

/* The same for a file that is open. Of `path`, only the ending counts. */
int profile_read_fd(int fd, const char *path, const struct read_options *options,
		    struct profile **ret, char **why);

/* The same for a file that is in memory, but nothing is logged. */
int profile_parse(const void *bytes, size_t size, const struct read_options *options,
		  struct profile **ret, char **why);

/* For the formats' readers: refuses a sample that would take the profile past a limit, or adds it.
 */
int read_check_room(const struct profile *profile, const struct sample *sample, char **why);
int read_add_sample(struct profile *profile, const struct sample *sample, char **why);

/* Sets `why` and evaluates to -EBADMSG. */
#define refuse(why, ...) (*(why) = xasprintf(__VA_ARGS__), -EBADMSG)
