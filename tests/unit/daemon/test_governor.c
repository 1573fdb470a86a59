#include <math.h>

#include "base/units.h"
#include "daemon/governor.h"
#include "unit/unit.h"

#define LIMIT 0.02

/* In CPUs: what can't be shed, and what sampling in full costs apart from native stacks, and in
 * them. */
struct load {
	double fixed, samples, stacks;
};

struct outcome {
	double mean_cost;
	int changes;
};

static struct governor usual(void)
{
	return governor_new((struct governor_settings){
		.limit = LIMIT, .grace_ns = 10 * NS_PER_S, .most_stride = 999, .has_stacks = true});
}

static struct outcome run(struct governor *governor, struct load load, int seconds)
{
	struct outcome outcome = {};

	for (int i = 0; i < seconds; i++) {
		struct restraint now = governor->restraint;
		double cost = load.fixed +
			      (load.samples + (now.shed_stacks ? 0 : load.stacks)) / now.stride;

		outcome.mean_cost += cost / seconds;
		outcome.changes += governor_update(governor, NS_PER_S, (uint64_t)(cost * NS_PER_S),
						   (struct kernel_cost){});
	}
	return outcome;
}

TEST(bursts_that_keep_within_the_limit_on_average_change_nothing)
{
	struct governor governor = usual();

	for (int i = 0; i < 100; i++) {
		assert_int_equal(run(&governor, (struct load){8 * LIMIT, 0, 0}, 1).changes, 0);
		assert_int_equal(run(&governor, (struct load){LIMIT / 10, 0, 0}, 9).changes, 0);
	}
	assert_true(governor_is_at_rest(&governor));
}

TEST(only_the_daemons_first_two_seconds_are_free)
{
	struct governor governor = usual();

	assert_int_equal(run(&governor, (struct load){0.5, 0, 0}, 4).changes, 0);
	assert_int_equal(run(&governor, (struct load){0.5, 0, 0}, 1).changes, 1);
}

TEST(stacks_go_first_and_samples_only_if_that_is_not_enough)
{
	struct governor governor = usual();

	assert_int_equal(run(&governor, (struct load){0, 0.9 * LIMIT, 20 * LIMIT}, 30).changes, 1);
	assert_true(governor.restraint.shed_stacks);
	assert_int_equal(governor.restraint.stride, 1);
	run(&governor, (struct load){0, 20 * LIMIT, 20 * LIMIT}, 5);
	assert_in_range(governor.restraint.stride, 16, 32);
}

TEST(a_lasting_load_keeps_to_the_limit_with_few_changes)
{
	for (int step = 0; step < 12; step++) {
		double times = 1.1 * pow(1.7, step);
		struct governor governor = usual();
		struct load load = {LIMIT / 5, times * LIMIT / 2, times * LIMIT / 2};
		struct outcome outcome;

		run(&governor, load, 3600);
		outcome = run(&governor, load, 3600);
		assert_true(outcome.mean_cost <= 1.02 * LIMIT);
		assert_true(outcome.mean_cost >= 0.4 * LIMIT);
		assert_true(outcome.changes <= 30);
	}
}

TEST(it_recovers_once_the_load_is_gone)
{
	struct governor governor = usual();

	run(&governor, (struct load){2 * LIMIT, 0, 0}, 600);
	assert_int_equal(governor.restraint.stride, 999);
	run(&governor, (struct load){LIMIT / 10, LIMIT / 10, LIMIT / 10}, 30);
	assert_true(governor_is_at_rest(&governor));
}

TEST(a_storm_of_forks_costs_no_samples)
{
	struct governor governor = usual();

	for (int i = 0; i < 100; i++)
		governor_update(&governor, NS_PER_S, 0,
				(struct kernel_cost){.sampler_ns = 2 * NS_PER_MS,
						     .hooks_ns = 50 * NS_PER_MS});
	assert_true(governor.restraint.shed_stacks);
	assert_int_equal(governor.restraint.stride, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bursts_that_keep_within_the_limit_on_average_change_nothing),
		cmocka_unit_test(only_the_daemons_first_two_seconds_are_free),
		cmocka_unit_test(stacks_go_first_and_samples_only_if_that_is_not_enough),
		cmocka_unit_test(a_lasting_load_keeps_to_the_limit_with_few_changes),
		cmocka_unit_test(a_storm_of_forks_costs_no_samples),
		cmocka_unit_test(it_recovers_once_the_load_is_gone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
