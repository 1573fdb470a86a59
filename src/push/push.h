/* Sending the daemon's profiles to servers. Each server has a thread, so none waits for another. */
#pragma once

#include "push/settings.h"
#include "store/metrics.h"

struct push;

/*
 * Starts with what earlier runs left unsent. Borrows the settings, which have been checked, and
 * the counts. A thread that can't start is logged, and its profiles wait on disk.
 */
struct push *push_start(const struct push_settings *settings, const char *folder,
			struct push_counts *counts);

/* Queues a pprof file that has just been stored in the folder. Never waits for a server. */
void push_add(struct push *push, const char *file);

/* Gives the servers a few seconds to take what is queued, and frees all. Accepts NULL. */
void push_stop(struct push *push);
