/* Which of the daemon's profiles to delete. Other files are neither counted nor touched. */
#pragma once

#include "daemon/store/inventory.h"

/* One that may be meant otherwise applies only to what is stored after it is set. */
struct limit {
	uint64_t value;
	bool is_ambiguous;
};

struct retention {
	struct limit keep_ns, max_size;
	uint64_t set_at_ns;
	uint64_t taken_elsewhere; /* of max_size, by another folder */
};

struct folder_usage {
	uint64_t profiles, bytes;
	uint64_t too_old, too_many; /* the profiles that were just deleted, by each limit */
	int error;		    /* the errno of a deletion that failed */
};

/*
 * Deletes profiles, each in all its formats, until the rest are young and small enough, and
 * returns what is left. The one whose pprof file is called `spared` stays in any case. The
 * inventory lasts from one call to the next.
 */
struct folder_usage retention_apply(const struct retention *retention, struct inventory *inventory,
				    int folder_fd, uint64_t now_ns, const char *spared);

/*
 * Logs the first deletion under each value of a limit, and any that takes much of the history.
 * `told` starts zeroed, and remembers those values.
 */
void retention_log_deletions(const struct retention *retention, const struct folder_usage *usage,
			     const char *folder, struct retention *told);

void retention_warn_of_ambiguity(const struct retention *retention);
