/* One folder of the daemon's, with the profiles that wait for it and the pushing of those in it. */
#pragma once

#include "daemon/metrics.h"
#include "daemon/settings.h"

struct archive;

struct archive *archive_new(void);

/* At the start, and after each reload. Takes over the folder; NULL keeps the one in use. */
void archive_configure(struct archive *archive, struct folder *folder,
		       const struct push_settings *push);

/* It waits until the next store. With `killed_pid` it is that of an OOM kill. */
void archive_add(struct archive *archive, struct profile *profile, uint32_t killed_pid,
		 const struct daemon_settings *settings);

/* Writes what is waiting. False if the folder fails, which is logged when it begins. */
bool archive_store(struct archive *archive, bool last_chance);

/* Returns the bytes that are left. */
uint64_t archive_prune(struct archive *archive, const struct retention *retention);

/* Adds to the sums. */
void archive_count(struct archive *archive, struct archive_counts *sums);

/* Starts the time that servers have to take what is queued. */
void archive_stop(struct archive *archive);

/* After that: waits for them, counts once more, and frees it. -EIO unless all was stored. */
int archive_finish(struct archive *archive, struct archive_counts *sums);
