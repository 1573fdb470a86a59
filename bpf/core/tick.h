/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * How many periods a tick of the sampling clock stands for. The timer is set a little slow, so that
 * no work keeps step with it, and now and then a tick stands for one period more. A timer that
 * fires late skips periods, and their time goes to the task that it finds. But in a virtual machine
 * the clock runs on while the host has the CPU, and the kernel charges no task for that, so a tick
 * is dropped for each period that was stolen. This needs no kernel.
 */
#pragma once

#include "lib/bounded.h"

/* After a longer gap, the stack that a tick finds says little about the time before. */
#define LONGEST_GAP_NS 100000000

/* What one tick finds on its CPU. */
struct tick {
	__u64 time;
	__u64 task; /* any number for it; 0 if the CPU is idle */

	/* From the run queue, which learns of an absence only when it next sets its clock. */
	__u64 clock;
	__u64 stolen;	 /* 0 where that isn't reported */
	__u64 uncharged; /* all time for which the kernel has charged no task */
	__u64 idle_switches;
	__u64 arrived; /* when the task got the CPU, by that clock; or 0 */

	__u64 interval; /* that the timer is set to; with each change it starts afresh */
	__u32 random;
};

struct timer {
	struct tick last;
	__u64 due;	 /* when the last tick was, without its lateness */
	__s64 carry_ns;	 /* what rounding to periods has left over */
	__u64 dither_ns; /* added for rounding only */
	__u64 debt_ns;	 /* stolen, and yet sampled */
	__u64 late_ns;	 /* skipped in the last tick's task, and not known to be stolen */
};

struct periods {
	__u32 sampled;
	__u32 lost; /* skipped in the last tick's task, for which this tick can't stand */
};

struct periods tick_periods(struct timer *timer, const struct tick *tick, __u64 period);
