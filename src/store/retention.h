/* Which of the daemon's profiles to delete. Other files are neither counted nor touched. */
#pragma once

#include <stdint.h>

struct retention {
	uint64_t keep_ns;
	uint64_t max_size;
};

struct holdings {
	uint64_t profiles, bytes;
	int error; /* the errno of a deletion that failed */
};

/*
 * Deletes profiles, each in all its formats, until the rest are young and small enough, and
 * returns what is left. The one whose pprof file is called `spared` stays in any case.
 */
struct holdings retention_apply(const struct retention *retention, int folder_fd, uint64_t now_ns,
				const char *spared);
