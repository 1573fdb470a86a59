#include "base/units.h"
#include "daemon/store/backlog.h"
#include "unit/unit.h"

#define SAMPLES_EACH 100

/* Returns the number of dropped samples that the profile was made to tell of. */
static uint64_t add(struct backlog *backlog, uint64_t second, const char *other_format)
{
	cleanup(profile_freep) struct profile *profile =
		profile_new(&(struct profile_info){.measure = measure_of("cpu", UNIT_NANOSECONDS),
						   .period = 1,
						   .start_ns = second * NS_PER_S});
	frame_id frame = profile_add_marker(profile, FRAME_MARKER, MARKER_UNKNOWN);
	struct sample sample = {.labels = profile_add_labels(profile, &(struct labels){}),
				.stack = profile_add_stack(profile, (struct stack){&frame, 1}),
				.count = SAMPLES_EACH};
	autoarray format_list others = {};

	if (other_format)
		array_push(&others, format_find(other_format));
	profile_add_sample(profile, &sample);
	backlog_add(backlog, profile, &others, &FORMAT_OPTIONS_DEFAULT);
	return profile_info(profile)->losses[LOSS_UNWRITTEN];
}

TEST(other_formats_go_before_any_profile_does)
{
	cleanup(backlog_freep) struct backlog *backlog = backlog_new(KIB(8));

	for (uint64_t second = 0; second < 10; second++) {
		add(backlog, second, "html");
		assert_true(backlog_is_over_limit(backlog));
		backlog_trim(backlog);
	}
	assert_int_equal(backlog_state(backlog).profiles, 10);
	assert_int_equal(backlog_state(backlog).dropped_samples, 0);
}

TEST(past_the_limit_the_oldest_go_and_each_sample_is_told_of)
{
	enum {
		ADDED = 100
	};
	cleanup(backlog_freep) struct backlog *backlog = backlog_new(KIB(2));
	uint64_t told[ADDED + 1], kept, total = 0;

	for (uint64_t second = 0; second < ADDED; second++) {
		told[second] = add(backlog, second, NULL);
		backlog_trim(backlog);
		assert_true(backlog_state(backlog).bytes <= KIB(2));
	}
	kept = backlog_state(backlog).profiles;
	assert_in_range(kept, 2, ADDED / 2);
	assert_int_equal(backlog_state(backlog).dropped_samples, (ADDED - kept) * SAMPLES_EACH);

	told[ADDED] = add(backlog, ADDED, NULL);
	for (uint64_t second = ADDED - kept; second <= ADDED; second++)
		total += told[second];
	assert_int_equal(total, (ADDED - kept) * SAMPLES_EACH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(other_formats_go_before_any_profile_does),
		cmocka_unit_test(past_the_limit_the_oldest_go_and_each_sample_is_told_of),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
