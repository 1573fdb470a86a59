#include "profile/timeline.h"
#include "unit/unit.h"

#define MOMENTS 1000000

size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(*-reserved-identifier,cert-*) */

static void expect_next(void *context, struct moment moment)
{
	uint64_t *time = context;

	assert_int_equal(moment.time, ++*time);
	assert_int_equal(moment.sample, moment.time % 7);
}

TEST(a_long_timeline_comes_back_in_order_and_is_not_kept_in_memory)
{
	cleanup(timeline_unrefp) struct timeline *timeline = timeline_new();
	size_t before = __sanitizer_get_current_allocated_bytes();

	for (uint64_t i = 0; i < MOMENTS; i++) {
		uint64_t time = 1 + (i ^ 7); /* each eight arrive backwards */

		for (uint32_t tid = 1; tid <= 2; tid++)
			assert_true(timeline_append(timeline,
						    timeline_track(timeline, &tid, sizeof(tid)),
						    (struct moment){time, time % 7, .count = 1}));
	}
	assert_in_range(__sanitizer_get_current_allocated_bytes() - before, 0,
			MOMENTS * sizeof(struct moment) / 5);

	assert_int_equal(timeline_track_count(timeline), 2);
	for (size_t track = 0; track < 2; track++) {
		uint64_t time = 0;

		assert_int_equal(timeline_read(timeline, track, expect_next, &time), 0);
		assert_int_equal(time, MOMENTS);
		assert_int_equal(timeline_last(timeline, track).time, MOMENTS);
	}
}

TEST(without_a_file_it_keeps_what_memory_allows_and_then_says_so)
{
	cleanup(timeline_unrefp) struct timeline *timeline = timeline_new();
	uint32_t track = timeline_track(timeline, "", 0);
	uint64_t kept = 0, time = 0;

	setenv("TMPDIR", "/dev/null/folder", true);
	while (timeline_append(timeline, track,
			       (struct moment){kept + 1, (kept + 1) % 7, .count = 1}))
		kept++;
	unsetenv("TMPDIR");
	assert_in_range(kept, 4000000, 4500000);
	assert_int_equal(timeline_read(timeline, track, expect_next, &time), 0);
	assert_int_equal(time, kept);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_timeline_comes_back_in_order_and_is_not_kept_in_memory),
		cmocka_unit_test(without_a_file_it_keeps_what_memory_allows_and_then_says_so),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
