/* Wall time: starts the kernel's rounds. */
#pragma once

#include "kernel/sampler.h"

struct wall;

/* The caller frees it. */
struct wall *wall_new(struct sampler *sampler, uint64_t period);

/* Starts a round if one is due, and returns when the next will be. */
uint64_t wall_tick(struct wall *wall, uint64_t now);

/*
 * Has the kernel report all time up to now, calling `drain` while it waits, and then forget every
 * stack: the next batch will be sent its own.
 */
void wall_end_batch(struct wall *wall, void (*drain)(void *context), void *context);
