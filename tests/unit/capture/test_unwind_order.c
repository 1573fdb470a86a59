/*
 * Interleaving, on stacks written from the leaf on. Of native frames, `n` is a library's, `i` the
 * interpreter's and `L` its loop. In results, Python's frames are digits and `?` is a gap.
 */
#include <string.h>

#include "capture/interleave.h"
#include "unit/unit.h"

#define FRAME_SIZE 64
#define MAX_FRAMES 10

/* `python` has, for each frame, the number of the native frame that holds its entry, or `-`. */
static bool check(struct interleave_input input, const char *native, const char *python,
		  const char *expected)
{
	struct python_frame python_frames[MAX_FRAMES] = {0};
	struct c_frame c_frames[MAX_FRAMES];
	char result[2 * MAX_FRAMES + 2] = "", *next = result;
	autoarray slot_list slots = {0};
	bool agree;

	input.native = c_frames;
	input.native_count = strlen(native);
	for (size_t i = 0; native[i]; i++)
		c_frames[i] =
			(struct c_frame){4096 + i * FRAME_SIZE, native[i] != 'n', native[i] == 'L'};
	input.python = python_frames;
	input.python_count = strlen(python);
	for (size_t i = 0; python[i]; i++)
		python_frames[i].entry = python[i] == '-' ? 0 : (python[i] - '0') * FRAME_SIZE + 8;

	agree = interleave(&input, &slots);
	array_each(slot, &slots)
		*next++ = slot->kind == SLOT_NATIVE   ? native[slot->index]
			  : slot->kind == SLOT_PYTHON ? '0' + slot->index
						      : '?';
	assert_string_equal(result, expected);
	return agree;
}

static const struct interleave_input whole = {.native_whole = true}, broken = {0};
static const struct interleave_input counted = {.native_whole = true, .counts_loops = true};

TEST(by_entry_records)
{
	assert_true(check(whole, "nLniLn", "-14", "n01Lni2Ln"));
}

TEST(by_counting_loops)
{
	assert_true(check(counted, "nLniLn", "--", "n0Lni1Ln"));
}

TEST(a_loop_that_has_no_frame_yet)
{
	assert_true(check(counted, "LniLn", "-", "Lni0Ln"));
}

TEST(in_a_greenlet_the_spare_loop_is_the_outermost)
{
	struct interleave_input greenlet = counted;

	greenlet.in_greenlet = true;
	assert_true(check(greenlet, "LniLn", "-", "0LniLn"));
}

TEST(a_native_failure_costs_no_python_frame)
{
	assert_true(check(broken, "nn", "-58", "nn?012"));
	assert_true(check(broken, "nLnn", "-18", "n01L2?"));
	assert_true(check(broken, "nn", "", "nn?"));
}

TEST(stacks_that_contradict_each_other_are_kept_apart)
{
	assert_false(check(whole, "nnLnn", "3", "nn?0"));
	assert_false(check(counted, "nLn", "--", "n?01"));
}

TEST(nothing_is_shown_beyond_a_cut_python_stack)
{
	struct interleave_input cut = {.native_whole = true, .python_cut = true};

	assert_true(check(cut, "nLniLn", "1--", "n0L12"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(by_entry_records),
		cmocka_unit_test(by_counting_loops),
		cmocka_unit_test(a_loop_that_has_no_frame_yet),
		cmocka_unit_test(in_a_greenlet_the_spare_loop_is_the_outermost),
		cmocka_unit_test(a_native_failure_costs_no_python_frame),
		cmocka_unit_test(stacks_that_contradict_each_other_are_kept_apart),
		cmocka_unit_test(nothing_is_shown_beyond_a_cut_python_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
