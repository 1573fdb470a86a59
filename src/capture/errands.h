/*
 * Work that may keep a thread waiting, done on other threads.
 *
 * Reading a process's objects waits for its pages, until the helper that does it is abandoned. One
 * thread does all errands until it is held up; then another starts.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The start of a larger struct, which holds all that `run` touches. */
struct errand {
	void (*run)(struct errand *errand);    /* on another thread */
	void (*finish)(struct errand *errand); /* afterwards, in errands_collect() */
	void (*free)(struct errand *errand);   /* last, on any thread, perhaps without the others */

	struct errand *prev, *next;
};

struct errands;

struct errands *errands_new(void);

/* Doesn't wait. Errands that are under way are left to end by themselves, or with brood. */
void errands_free(struct errands *errands);

void errands_submit(struct errands *errands, struct errand *errand);

/* Finishes the errands that have run, and sees to it that the others get their turn. */
void errands_collect(struct errands *errands);

/* The same, until none is left or until a time on CLOCK_MONOTONIC. */
void errands_wait(struct errands *errands, uint64_t deadline);
