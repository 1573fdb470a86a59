/* The thread that works through one server's queue, and pauses while the server fails. */
#pragma once

#include "daemon/metrics.h"
#include "daemon/push/server.h"

struct sender;

/*
 * Borrows only the counts. Takes over the predecessor, if any, which has been told to stop: the new
 * thread waits for it, so that the caller needn't, and yet no request is sent by both.
 */
struct sender *sender_start(const struct push_server *server, const char *folder,
			    struct push_counts *counts, struct sender *predecessor);

/* Says that the queue has grown. */
void sender_wake(struct sender *sender);

/* Whether it runs, and its last try didn't fail. */
bool sender_is_well(const struct sender *sender);

/* Lets it go through the queue once more, until the deadline. Times are on CLOCK_MONOTONIC. */
void sender_stop(struct sender *sender, uint64_t deadline);

/* Frees it once it has stopped. If it hasn't by the limit, leaves it running and returns false. */
bool sender_join(struct sender *sender, uint64_t limit);
