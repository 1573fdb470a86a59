/*
 * What runs the wall-time iterator, and waits in its place for a target's memory. No signal may end
 * that wait, so each worker is a process: a stuck thread would keep brood from ever exiting.
 */
#pragma once

#include <stdbool.h>

#include "control.h"

/* Runs a BPF iterator that prints nothing, to its end. */
int iterator_run(int link_fd);

struct wall_workers;

/* Takes the programs that visit a thread, and that look at the watch list. */
struct wall_workers *wall_workers_new(int visit_fd, int watch_fd,
				      volatile struct wall_control *control);

/* Doesn't wait for one that is stuck. */
void wall_workers_free(struct wall_workers *workers);

/* Whether a round is under way. One that has stopped making progress is given up here. */
bool wall_workers_busy(struct wall_workers *workers);

/* Starts a round, unless no thread has woken. None must be under way. False if all are stuck. */
bool wall_workers_start_round(struct wall_workers *workers, struct look look, bool flush);

/* Whether the last round got to its end, and found room in the ring buffer for every record. */
bool wall_workers_round_was_whole(const struct wall_workers *workers);

/* Makes the kernel send each thread's stack again, even if it has not changed. */
void wall_workers_forget_stacks(struct wall_workers *workers);
