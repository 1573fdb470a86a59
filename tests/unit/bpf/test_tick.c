#include <stdlib.h>

#include "base/alloc.h"
#include "core/tick.h"
#include "unit/unit.h"

#define PERIOD 1000000ULL
#define TICKS 100000

/* A busy CPU whose timer is late now and then, mostly because the host has taken the CPU away. */
struct lateness {
	__u64 longest;
	int percent_charged; /* to the task all the same, or never reported */
	__u64 stride;
	bool reports_theft;
};

/* The kernel learns of an absence a tick late. */
static void assert_samples_add_up(struct lateness lateness)
{
	unsigned seed = 1;
	struct timer timer = {};
	__u64 step = PERIOD * lateness.stride, due = step, samples = 0;
	__u64 stolen = lateness.reports_theft, uncharged = 0;

	while (due < TICKS * step) {
		struct tick tick = {due, 1, due, stolen, uncharged, .interval = step};
		struct periods found;

		if (rand_r(&seed) % 10 == 0) {
			__u64 absence = rand_r(&seed) % lateness.longest;

			tick.time += absence;
			stolen += lateness.reports_theft ? absence : 0;
			uncharged += rand_r(&seed) % 100 < lateness.percent_charged ? 0 : absence;
		}
		found = tick_periods(&timer, &tick, PERIOD);
		assert_int_equal(found.lost, 0);
		samples += found.sampled;
		due = (tick.time / step + 1) * step;
	}
	assert_in_range(samples, (due - uncharged) / PERIOD - 100,
			(due - uncharged) / PERIOD + 100);
}

TEST(the_samples_add_up_to_the_time_that_was_not_stolen)
{
	assert_samples_add_up((struct lateness){PERIOD / 3, 0, 1, true});
	assert_samples_add_up((struct lateness){PERIOD, 0, 1, true});
	assert_samples_add_up((struct lateness){5 * PERIOD, 0, 1, true});
}

TEST(stolen_time_that_a_task_was_charged_for_costs_no_samples)
{
	assert_samples_add_up((struct lateness){PERIOD, 30, 1, true});
	assert_samples_add_up((struct lateness){3 * PERIOD, 10, 1, true});
}

TEST(periods_that_a_late_timer_skips_are_made_up_for)
{
	assert_samples_add_up((struct lateness){20 * PERIOD, 100, 1, false});
	assert_samples_add_up((struct lateness){20 * PERIOD, 100, 1, true});
}

TEST(fewer_ticks_weigh_more)
{
	assert_samples_add_up((struct lateness){20 * PERIOD, 100, 8, false});
	assert_samples_add_up((struct lateness){20 * PERIOD, 0, 8, true});
}

static void expect(struct timer *timer, struct tick tick, __u32 periods, __u32 lost)
{
	struct periods found;

	tick.interval = tick.interval ?: PERIOD;
	found = tick_periods(timer, &tick, PERIOD);
	assert_int_equal(found.sampled, periods);
	assert_int_equal(found.lost, lost);
}

TEST(a_tick_that_was_late_to_wake_the_cpu_does_not_cost_the_next)
{
	struct timer timer = {};

	expect(&timer, (struct tick){PERIOD, 1, 1, 1, 1, 0, .arrived = 0}, 1, 0);
	expect(&timer, (struct tick){3 * PERIOD - 1, 1, 2, PERIOD, PERIOD, 1, .arrived = 0}, 1, 0);
	expect(&timer, (struct tick){3 * PERIOD, 1, 3, PERIOD + 1, PERIOD + 1, 1, .arrived = 0}, 1,
	       0);
}

TEST(skipped_time_goes_to_no_other_task_and_to_no_stack_after_a_long_gap)
{
	struct timer timer = {};

	expect(&timer, (struct tick){PERIOD, 1, 1, 1, 0, 0, .arrived = 0}, 1, 0);
	expect(&timer, (struct tick){5 * PERIOD, 1, 2, 1, 0, 0, .arrived = 0}, 1, 0);
	expect(&timer, (struct tick){6 * PERIOD, 2, 3, 1, 0, 0, .arrived = 0}, 1, 3);

	timer = (struct timer){};
	expect(&timer, (struct tick){.time = PERIOD, .task = 1}, 1, 0);
	expect(&timer, (struct tick){.time = 502 * PERIOD, .task = 1}, 1, 0);
	expect(&timer, (struct tick){.time = 503 * PERIOD, .task = 1}, 1, 500);
}

TEST(a_task_gets_no_skipped_time_from_before_it_came)
{
	struct timer timer = {};
	__u64 arrived = 48 * PERIOD;

	expect(&timer, (struct tick){PERIOD, 1, PERIOD, 1, .arrived = 1}, 1, 0);
	expect(&timer, (struct tick){50 * PERIOD, 2, 50 * PERIOD, 1, .arrived = arrived}, 1, 0);
	expect(&timer, (struct tick){51 * PERIOD, 2, 51 * PERIOD, 1, .arrived = arrived}, 1 + 3,
	       45);
}

TEST(a_change_of_stride_loses_nothing)
{
	struct timer timer = {};

	expect(&timer, (struct tick){.time = PERIOD, .task = 1, .interval = 512 * PERIOD}, 512, 0);
	expect(&timer, (struct tick){.time = 601 * PERIOD, .task = 1, .interval = 128 * PERIOD},
	       600, 0);
}

/* Work that repeats once a period, in ten equal parts, under a slow timer that is often set anew.
 */
TEST(a_slow_timer_adds_up_exactly_and_favours_no_part_of_a_period)
{
	unsigned seed = 1;
	struct timer timer = {};
	struct tick tick = {.task = 1};
	__u64 parts[10] = {}, samples = 0, ticks = 10 * TICKS;

	for (__u64 i = 0; i < ticks; i++) {
		__u64 before = tick.time;
		struct periods found;

		if (i % 64 == 0) {
			tick.time += i ? rand_r(&seed) % tick.interval : 0;
			tick.interval = PERIOD + PERIOD / 32 + rand_r(&seed) % (PERIOD * 3 / 32);
		}
		tick.time += tick.interval;
		tick.random = 2U * rand_r(&seed);
		found = tick_periods(&timer, &tick, PERIOD);
		samples += found.sampled;
		parts[tick.time % PERIOD * 10 / PERIOD] += found.sampled;

		assert_true(tick.time - before <= found.sampled * PERIOD + PERIOD / 4);
		assert_in_range(samples + 2, tick.time / PERIOD, tick.time / PERIOD + 4);
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		assert_in_range(parts[i], samples * 99 / 1000, samples * 101 / 1000);
}

TEST(what_an_idle_cpu_skips_is_nobodys)
{
	struct timer timer = {};

	expect(&timer, (struct tick){.time = PERIOD}, 1, 0);
	expect(&timer, (struct tick){.time = 9 * PERIOD}, 1, 0);
	expect(&timer, (struct tick){.time = 10 * PERIOD, .task = 1}, 1, 0);
}

TEST(a_task_gets_only_its_own_part_of_a_gap_that_began_on_an_idle_cpu)
{
	struct timer timer = {};
	struct tick woken = {
		.time = 50 * PERIOD, .task = 1, .clock = 49 * PERIOD, .arrived = 46 * PERIOD};

	expect(&timer, (struct tick){.time = PERIOD}, 1, 0);
	expect(&timer, woken, 4, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_samples_add_up_to_the_time_that_was_not_stolen),
		cmocka_unit_test(stolen_time_that_a_task_was_charged_for_costs_no_samples),
		cmocka_unit_test(periods_that_a_late_timer_skips_are_made_up_for),
		cmocka_unit_test(fewer_ticks_weigh_more),
		cmocka_unit_test(a_tick_that_was_late_to_wake_the_cpu_does_not_cost_the_next),
		cmocka_unit_test(
			skipped_time_goes_to_no_other_task_and_to_no_stack_after_a_long_gap),
		cmocka_unit_test(a_task_gets_no_skipped_time_from_before_it_came),
		cmocka_unit_test(a_change_of_stride_loses_nothing),
		cmocka_unit_test(a_slow_timer_adds_up_exactly_and_favours_no_part_of_a_period),
		cmocka_unit_test(a_task_gets_only_its_own_part_of_a_gap_that_began_on_an_idle_cpu),
		cmocka_unit_test(what_an_idle_cpu_skips_is_nobodys),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
