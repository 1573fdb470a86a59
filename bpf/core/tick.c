/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/tick.h"

/* The timer keeps to its grid however late a tick is, and no tick is early. */
static __u64 periods_passed(struct timer *timer, __u64 now, __u64 period)
{
	__u64 periods;

	if (!timer->due || now < timer->due)
		timer->due = now;
	periods = (now - timer->due) / period + 1;
	timer->due += periods * period;
	return periods;
}

static void cancel_out(__u64 *a, __u64 *b)
{
	__u64 common = at_most(*a, *b);

	*a -= common;
	*b -= common;
}

/* Takes the whole periods out of a time. */
static __u64 take_periods(__u64 *ns, __u64 period, __u64 most)
{
	__u64 periods = at_most(*ns / period, most);

	*ns -= periods * period;
	return periods;
}

static bool has_idled(const struct timer *timer, const struct tick *tick)
{
	return !tick->task || !timer->last.task || tick->idle_switches != timer->last.idle_switches;
}

/*
 * The most that can have been skipped in a task. An idle CPU has no scheduler ticks, so perf soon
 * throttles its timer, which then stands still until a task has come.
 */
static __u64 busy_ns(const struct timer *timer, const struct tick *tick)
{
	if (!has_idled(timer, tick))
		return ~0ULL;
	return tick->task && tick->arrived ? tick->clock - at_most(tick->arrived, tick->clock) : 0;
}

/*
 * Sets what was stolen since the last tick against the periods that were skipped. Recent kernels
 * charge tasks for some of it all the same, when another CPU sets this one's clock.
 */
static void note_theft(struct timer *timer, const struct tick *tick, __u64 *late_ns)
{
	const struct tick *last = &timer->last;
	__u64 stolen = at_most(tick->stolen - last->stolen, tick->uncharged - last->uncharged);

	cancel_out(&stolen, &timer->late_ns);
	cancel_out(&stolen, late_ns);

	/* The time that it takes to wake an idle CPU counts as stolen too, but from nobody. */
	if (!has_idled(timer, tick))
		timer->debt_ns += stolen;
	cancel_out(&timer->debt_ns, late_ns);
}

struct periods tick_periods(struct timer *timer, const struct tick *tick, __u64 period,
			    __u64 stride)
{
	__u64 passed = periods_passed(timer, tick->time, period);
	/* A change of stride starts the timer afresh, in the middle of the old one. */
	__u64 periods = at_most(passed, stride + (stride == timer->stride ? 0 : timer->stride));
	__u64 late_ns = (passed - periods) * period, overdue = 0;
	bool same_task = tick->task == timer->last.task;

	late_ns = at_most(late_ns, busy_ns(timer, tick) / period * period);
	if (timer->last.time)
		note_theft(timer, tick, &late_ns);
	periods -= take_periods(&timer->debt_ns, period, periods);

	/* Whether the CPU was away may not be known yet. Otherwise the time is this tick's. */
	if (!tick->stolen && late_ns <= LONGEST_GAP_NS)
		periods += take_periods(&late_ns, period, passed);
	if (!tick->stolen || tick->clock != timer->last.clock || !same_task)
		overdue = take_periods(&timer->late_ns, period, ~0U);
	timer->late_ns += late_ns;
	timer->last = *tick;
	timer->stride = stride;

	if (same_task && overdue * period <= LONGEST_GAP_NS)
		return (struct periods){periods + overdue, 0};
	return (struct periods){periods, overdue};
}
