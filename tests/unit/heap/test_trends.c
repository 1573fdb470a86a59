#include "heap/trends.h"
#include "unit/unit.h"

#define MISSED UINT64_MAX

static const struct tally_key key = {"shop.CACHE", "dict"};

/* Without `counts`, each length is that of one container. */
static struct trend trend_of(const uint64_t *lengths, const uint64_t *counts, size_t readings)
{
	cleanup(trends_clear) struct trends trends = {};

	for (size_t i = 0; i < readings; i++) {
		cleanup(tally_clear) struct tally reading = {};

		if (lengths[i] != MISSED)
			tally_add(&reading, key,
				  (struct tally_row){counts ? counts[i] : 1, lengths[i]});
		assert_int_equal(trends_add(&trends, &reading), 0);
	}
	return trends_get(&trends, 0);
}

#define LIST(...) ((const uint64_t[]){__VA_ARGS__})
#define TREND(...) trend_of(LIST(__VA_ARGS__), NULL, ARRAY_SIZE(LIST(__VA_ARGS__)))

TEST(growth_is_from_the_first_reading_to_the_last)
{
	struct trend trend = TREND(100, 110, 120, 130, 140, 150, 160, 170);

	assert_int_equal(trend.kind, TREND_GROWING);
	assert_int_equal(trend.length, 170);
	assert_int_equal(trend.growth, 70);
}

TEST(a_slow_leak_and_a_burst_both_grow)
{
	assert_int_equal(TREND(5, 5, 6, 6, 7, 7, 8, 8).kind, TREND_GROWING);
	assert_int_equal(TREND(5, 5, 5, 21, 21, 21, 21, 21).kind, TREND_GROWING);
	assert_int_equal(TREND(5, 5, 5, 20, 20, 20, 20, 20).kind, TREND_UNSTEADY);
}

TEST(few_rises_call_for_more_readings)
{
	assert_true(TREND(0, 0, 20, 20, 40, 40, 60, 60, 80, 80, 99, 99).is_doubtful);
	assert_false(TREND(0, 0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 90).is_doubtful);
	assert_false(TREND(0, 0, 90, 0, 0, 90, 0, 0, 90, 0, 0, 90).is_doubtful);
}

TEST(a_leak_must_outgrow_its_wobble)
{
	assert_int_equal(TREND(0, 0, 30, 20, 41, 41, 41, 41).kind, TREND_GROWING);
	assert_int_equal(TREND(0, 0, 30, 20, 40, 40, 40, 40).kind, TREND_UNSTEADY);
	assert_int_equal(TREND(0, 30, 60, 90, 0, 30, 60, 90).kind, TREND_UNSTEADY);
}

TEST(one_reading_at_either_end_proves_nothing)
{
	assert_int_equal(TREND(0, 0, 0, 0, 0, 0, 0, 500).kind, TREND_UNSTEADY);
	assert_int_equal(TREND(0, 500, 500, 500, 500, 500, 500, 500).kind, TREND_UNSTEADY);
	assert_int_equal(TREND(0, 0, 500).kind, TREND_UNSTEADY);
}

TEST(what_stays_or_shrinks_is_flat)
{
	assert_int_equal(TREND(7).length, 7);
	assert_int_equal(TREND(7, 7, 7, 7, 7, 7, 7, 7).kind, TREND_FLAT);
	assert_int_equal(TREND(70, 60, 50, 40, 30, 20, 10, 0).kind, TREND_FLAT);
}

TEST(a_missed_reading_is_not_a_length_of_zero)
{
	assert_int_equal(TREND(10, 20, MISSED, 40, 50, 60, 70, MISSED).growth, 60);
	assert_int_equal(TREND(10, 20, MISSED, 40, 50, 60, 70, MISSED).kind, TREND_GROWING);
	assert_int_equal(TREND(MISSED, MISSED, MISSED, 500, 500, 500, 500, 500).kind, TREND_FLAT);
	assert_int_equal(TREND(10, 20, 30, 40, 50, 60, MISSED, MISSED).kind, TREND_GONE);
	assert_int_equal(TREND(10, MISSED, MISSED, MISSED, MISSED, MISSED, 70, 80).kind,
			 TREND_GONE);
}

TEST(containers_that_only_become_more_leave_the_blame_to_their_holder)
{
	const uint64_t *counts = LIST(10, 20, 30, 40, 50, 60);

	assert_int_equal(trend_of(LIST(30, 60, 90, 120, 150, 180), counts, 6).kind, TREND_FLAT);
	assert_int_equal(trend_of(LIST(10, 40, 90, 160, 250, 360), counts, 6).kind, TREND_GROWING);
}

TEST(a_queue_of_random_length_never_grows)
{
	unsigned seed = 1;

	for (int trial = 0; trial < 2000; trial++) {
		uint64_t lengths[MAX_READINGS];

		for (size_t i = 0; i < MAX_READINGS; i++)
			lengths[i] = rand_r(&seed) % 1000;
		assert_int_not_equal(trend_of(lengths, NULL, MAX_READINGS).kind, TREND_GROWING);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(growth_is_from_the_first_reading_to_the_last),
		cmocka_unit_test(a_slow_leak_and_a_burst_both_grow),
		cmocka_unit_test(few_rises_call_for_more_readings),
		cmocka_unit_test(a_leak_must_outgrow_its_wobble),
		cmocka_unit_test(one_reading_at_either_end_proves_nothing),
		cmocka_unit_test(what_stays_or_shrinks_is_flat),
		cmocka_unit_test(a_missed_reading_is_not_a_length_of_zero),
		cmocka_unit_test(containers_that_only_become_more_leave_the_blame_to_their_holder),
		cmocka_unit_test(a_queue_of_random_length_never_grows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
