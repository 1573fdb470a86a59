/* The errands that fetch the roster's names. */
#pragma once

#include "capture/errands.h"
#include "capture/roster.h"

/* Sends out for the names that are wanted. They arrive in errands_collect(). */
void thread_names_ask(struct roster *roster, struct errands *errands);

/* The same, and waits for them until a time on CLOCK_MONOTONIC at most. */
void thread_names_wait(struct roster *roster, struct errands *errands, uint64_t deadline);
