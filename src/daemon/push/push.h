/*
 * Sending the daemon's profiles to servers. One thread makes all these calls, and only the last
 * ever waits for a server.
 */
#pragma once

#include "daemon/metrics.h"
#include "daemon/push/settings.h"
#include "output/stored_name.h"

struct push;

/* It sends nothing until it is configured. */
struct push *push_new(void);

/*
 * Takes up settings that have been checked, and starts with what is unsent in the folder. A thread
 * that can't start is logged, and its profiles wait on disk.
 */
void push_configure(struct push *push, const struct push_settings *settings, const char *folder);

/*
 * Queues a profile before it is stored, so that brood can't be killed between the two and leave it
 * unsent. Then comes a commit if it has been stored, or else a cancel.
 */
void push_prepare(struct push *push, const struct stored_name *name);
void push_commit(struct push *push);
void push_cancel(struct push *push);

/* Adds its counts to these, with the profiles that have been deleted unsent. */
void push_count(struct push *push, struct push_counts *counts);

/* Gives the servers at most 2 s to take what is queued. */
void push_stop(struct push *push);

/* After that: waits for them, counts once more, and frees all. */
void push_finish(struct push *push, struct push_counts *counts);
