#include "profile/profile.h"
#include "unit/sketch.h"

TEST(strings_are_made_safe_and_kept_once)
{
	autoprofile struct profile *profile = sketch_new();
	string_id id = profile_add_string(profile, "a;b\n\xff");

	assert_int_equal(profile_add_string(profile, ""), 0);
	assert_string_equal(profile_string(profile, id), "a:b\uFFFD\uFFFD");
	assert_int_equal(profile_add_string(profile, "a;b\n\xff"), id);
	assert_int_equal(profile_add_string(profile, "a:b\uFFFD\uFFFD"), id);
	assert_int_equal(profile_string_count(profile), FIRST_OTHER_KEY + 1);
}

TEST(samples_merge_only_with_equal_labels_and_stack)
{
	autoprofile struct profile *profile = sketch_new();

	sketch_add(profile, "a", 1, "p:f:x.py:1 p:g:x.py:2");
	sketch_add(profile, "b", 2, "p:f:x.py:1 p:g:x.py:2");
	sketch_add(profile, "a", 4, "p:f:x.py:1 p:g:x.py:3");
	sketch_add(profile, "a", 8, "p:f:x.py:1 p:g:x.py:2");

	assert_int_equal(profile_frame_count(profile), 3);
	assert_int_equal(profile_stack_count(profile), 2);
	assert_int_equal(profile_labels_count(profile), 2);
	assert_int_equal(profile_sample_count(profile), 3);
	assert_int_equal(profile_sample(profile, 0)->count, 9);
	assert_int_equal(profile_sample(profile, 0)->weight, 90000000);
	assert_int_equal(profile_total_count(profile), 15);
	assert_int_equal(profile_total_weight(profile), 150000000);
}

TEST(a_stack_may_be_empty)
{
	autoprofile struct profile *profile = sketch_new();

	sketch_add(profile, "a", 1, "");
	assert_int_equal(profile_stack(profile, profile_sample(profile, 0)->stack).depth, 0);
}

TEST(markers_are_frames_of_their_own_kind)
{
	autoprofile struct profile *profile = sketch_new();
	frame_id marker = profile_add_marker(profile, FRAME_MARKER, MARKER_UNKNOWN);

	assert_int_equal(profile_frame_kind(profile, marker), FRAME_MARKER);
	assert_int_equal(profile_add_marker(profile, FRAME_MARKER, MARKER_UNKNOWN), marker);
	assert_int_not_equal(profile_add_marker(profile, FRAME_MARKER, MARKER_NATIVE), marker);
}

TEST(memory_follows_distinct_stacks)
{
	autoprofile struct profile *profile = sketch_new();
	size_t before;

	sketch_add(profile, "a", 1, "p:f");
	before = profile_memory(profile);
	sketch_add(profile, "a", 1, "p:f");
	assert_int_equal(profile_memory(profile), before);
	sketch_add(profile, "a", 1, "p:f p:f");
	assert_true(profile_memory(profile) > before);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(strings_are_made_safe_and_kept_once),
		cmocka_unit_test(samples_merge_only_with_equal_labels_and_stack),
		cmocka_unit_test(a_stack_may_be_empty),
		cmocka_unit_test(markers_are_frames_of_their_own_kind),
		cmocka_unit_test(memory_follows_distinct_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
