/*
 * A fresh profile of the last seconds, every second.
 *
 * One thread samples and another names the frames, so that neither a large library nor a slow
 * terminal holds up anything else.
 */
#pragma once

#include "capture/capture.h"

struct feed;

/* Borrows the capture, which has been started, and the filter. Its threads take no signals. */
int feed_start(struct capture *capture, const struct frame_filter *filter, uint64_t window_ns,
	       struct feed **ret);
void feed_stop(struct feed *feed);
DEFINE_CLEANUP(struct feed *, feed_stop);

/* Readable when there is a profile to take. */
int feed_fd(const struct feed *feed);

/* The newest profile, or NULL if it has been taken already. */
struct profile *feed_take(struct feed *feed);
