/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
#include "core/tick.h"

/* The timer keeps to its grid however late a tick is, and no tick is early. */
static __u64 time_passed(struct timer *timer, const struct tick *tick)
{
	__u64 passed = timer->due ? tick->time - timer->due : tick->interval;

	timer->due = tick->time;
	if (tick->interval != timer->last.interval || passed < tick->interval)
		return passed;
	timer->due -= passed % tick->interval;
	return passed - passed % tick->interval;
}

/*
 * Rounds a time to periods, and carries the rest. Without the dither, the ticks that get one more
 * would all follow a multiple of the period, and so keep step with work at that rate. No tick
 * gives up a period that it has mostly seen pass, which would leave a hole in a timeline.
 */
static __u64 round_to_periods(struct timer *timer, const struct tick *tick, __u64 ns, __u64 period)
{
	__s64 dithered = timer->carry_ns + (__s64)(ns + timer->dither_ns);
	__u64 periods = dithered > 0 ? (__u64)dithered / period : 0;
	__u64 least = at_most((ns + period / 4 * 3) / period, 2);

	if (periods < least)
		periods = least;
	timer->carry_ns += (__s64)(ns - periods * period);
	if (periods > 1)
		timer->dither_ns = tick->random * period >> 32;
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

/* Since the task came, or since the clock began if the kernel doesn't note that. */
static __u64 ns_on_cpu(const struct tick *tick)
{
	return tick->clock - at_most(tick->arrived, tick->clock);
}

/*
 * The most that can have been skipped in a task. An idle CPU has no scheduler ticks, so perf soon
 * throttles its timer, which then stands still until a task has come.
 */
static __u64 busy_ns(const struct timer *timer, const struct tick *tick)
{
	if (!has_idled(timer, tick))
		return ~0ULL;
	return tick->task && tick->arrived ? ns_on_cpu(tick) : 0;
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

struct periods tick_periods(struct timer *timer, const struct tick *tick, __u64 period)
{
	const struct tick *last = &timer->last;
	__u64 passed = time_passed(timer, tick);
	/* A timer that is set anew starts in the middle of its old interval. */
	__u64 timely_ns = at_most(
		passed, tick->interval + (tick->interval == last->interval ? 0 : last->interval));
	__u64 late_ns = at_most(passed - timely_ns, busy_ns(timer, tick) / period * period);
	__u64 periods, overdue = 0, own = 0;
	bool same_task = tick->task == last->task;

	if (last->time)
		note_theft(timer, tick, &late_ns);

	/* Whether the CPU was away may not be known yet. Otherwise the time is this tick's. */
	if (!tick->stolen && late_ns <= LONGEST_GAP_NS) {
		timely_ns += late_ns;
		late_ns = 0;
	}
	periods = round_to_periods(timer, tick, timely_ns, period);
	periods -= take_periods(&timer->debt_ns, period, periods);

	if (!tick->stolen || tick->clock != last->clock || !same_task)
		overdue = take_periods(&timer->late_ns, period, ~0U);
	timer->late_ns += late_ns;
	timer->last = *tick;

	/* A tick that was held up can arrive just after a switch, in a task that was not there. */
	if (same_task && overdue * period <= LONGEST_GAP_NS)
		own = at_most(overdue, ns_on_cpu(tick) / period);
	return (struct periods){periods + own, overdue - own};
}
