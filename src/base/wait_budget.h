/*
 * How long to wait for a helper.
 *
 * Only time in which it sleeps counts, so a busy or emulated host costs nothing. Each thread has a
 * second of that to spend, gets back a quarter of the time that passes, and gives one wait half of
 * what is left. So many things that stall at once take little longer than one.
 */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Set `pid`, and zero the rest. */
struct wait_budget {
	pid_t pid;
	uint64_t limit_ns, slept_ns, cpu_ns;
};

/* As poll(). False once the process has slept too long, and after each short wait from then on. */
bool wait_budget_poll(struct wait_budget *budget, struct pollfd *fds, nfds_t count);
