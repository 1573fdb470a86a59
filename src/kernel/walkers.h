/*
 * What runs the wall-time iterator, and waits in its place for a target's memory, at times where no
 * signal reaches. Each walker is a process, since a stuck thread would keep brood from ever
 * exiting.
 */
#pragma once

#include <stdbool.h>

#include "control.h"

/* Runs a BPF iterator that prints nothing, to its end. */
int iterator_run(int link_fd);

struct walkers;

/* Takes the programs that visit a thread, and that look at the watch list. */
struct walkers *walkers_new(int visit_fd, int watch_fd, volatile struct wall_control *control);

/* Doesn't wait for one that is stuck. */
void walkers_free(struct walkers *walkers);

/* Whether a round is under way. One that has stopped making progress is given up here. */
bool walkers_busy(struct walkers *walkers);

/* Starts a round, unless no thread has woken. None must be under way. False if all are stuck. */
bool walkers_start_round(struct walkers *walkers, bool flush);

/* Whether the last round got to its end, and found room in the ring buffer for every record. */
bool walkers_round_was_whole(const struct walkers *walkers);

/* Makes the kernel send each thread's stack again, even if it has not changed. */
void walkers_forget_stacks(struct walkers *walkers);
