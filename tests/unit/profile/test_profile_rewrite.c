#include "profile/rewrite.h"
#include "unit/sketch.h"

/* Drops kernel frames, and gives each native one an inlined callee. Counts its calls. */
static void reshape(const struct rewrite *rewrite, frame_id id, frame_list *out)
{
	enum frame_kind kind = profile_frame_kind(rewrite->from, id);
	struct frame frame = rewrite_import_frame(rewrite, id);

	++*(int *)rewrite->context;
	if (kind != FRAME_KERNEL)
		array_push(out, profile_add_frame(rewrite->to, &frame));
	if (kind == FRAME_NATIVE) {
		frame.name = profile_add_string(rewrite->to, "inlined");
		array_push(out, profile_add_frame(rewrite->to, &frame));
	}
}

TEST(frames_are_dropped_and_expanded_once_each)
{
	autoprofile struct profile *from = sketch_new(), *to = sketch_new();
	int calls = 0;

	sketch_add(from, "a", 1, "p:f:x.py:1 n:g:/l.so k:read");
	sketch_add(from, "a", 2, "p:f:x.py:1 n:g:/l.so k:write");
	sketch_add(from, "a", 4, "k:write");
	rewrite_run(&(struct rewrite){
		.from = from, .to = to, .frame = reshape, .if_empty = "[none]", .context = &calls});

	assert_folded(to, "a;[none] 4\na;f (x.py:1);g (l.so);inlined (l.so) 3\n");
	assert_int_equal(profile_sample_count(to), 2);
	assert_int_equal(profile_total_weight(to), profile_total_weight(from));
	assert_int_equal(calls, 4);
}

TEST(the_target_may_have_samples_and_other_numbers)
{
	autoprofile struct profile *from = sketch_new(), *to = sketch_new();
	int calls = 0;

	sketch_add(to, "b", 1, "p:g:y.py:2");
	sketch_add(to, "a", 2, "p:f:x.py:1");
	sketch_add(from, "a", 4, "p:f:x.py:1");
	rewrite_run(&(struct rewrite){.from = from, .to = to, .frame = reshape, .context = &calls});

	assert_folded(to, "a;f (x.py:1) 6\nb;g (y.py:2) 1\n");
	assert_int_equal(profile_sample_count(to), 2);
}

TEST(repeats_are_merged_with_each_other_and_with_the_target)
{
	autoprofile struct profile *from = sketch_new(), *to = sketch_new();
	uint32_t indexes[150];

	sketch_add(to, "a", 1, "p:g:y.py:2 n:h:/l.so");
	sketch_add(to, "a", 1, "p:f:x.py:1");
	profile_allow_repeats(from);
	for (size_t i = 0; i < ARRAY_SIZE(indexes); i += 3) {
		sketch_add(from, "a", 1, "p:f:x.py:1");
		sketch_add(from, "a", 2, "p:g:y.py:2 n:h:/other.so");
		sketch_add(from, "a", 3, "p:g:y.py:2 n:h:/l.so");
	}
	assert_int_equal(profile_sample_count(from), ARRAY_SIZE(indexes));
	rewrite_run(&(struct rewrite){.from = from, .to = to, .new_indexes = indexes});

	assert_folded(to, "a;f (x.py:1) 51\n"
			  "a;g (y.py:2);h (l.so) 151\n"
			  "a;g (y.py:2);h (other.so) 100\n");
	assert_int_equal(profile_frame_count(to), 4);
	for (size_t i = 0; i < ARRAY_SIZE(indexes); i++)
		assert_int_equal(indexes[i], (i + 1) % 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_are_dropped_and_expanded_once_each),
		cmocka_unit_test(the_target_may_have_samples_and_other_numbers),
		cmocka_unit_test(repeats_are_merged_with_each_other_and_with_the_target),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
