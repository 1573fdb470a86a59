/*
 * Interleaving, on stacks written from the leaf on. Of native frames, `n` is a library's, `i` the
 * interpreter's, `L` its loop and `g` greenlet's. In results, Python's frames are digits and `?` is
 * a gap.
 */
#include <string.h>

#include "runtime/cpython/operations.h"
#include "runtime/greenlet_base.h"
#include "unit/unit.h"

#define FRAME_SIZE 64
#define MAX_FRAMES 10
#define LOOP 0x1000

static struct cpython_interpreter with_entries = {.common.runtime = &cpython_runtime};
static struct cpython_interpreter with_loops = {
	.common.runtime = &cpython_runtime, .counts_loops = true, .loop = {LOOP, LOOP + 1}};

/* `python` has, for each frame, the number of the native frame that holds its entry, or `-`, or `d`
 * if it delegates, or `s` if it is suspended. */
static bool check(struct thread_stacks input, const char *native, const char *python,
		  const char *expected)
{
	struct python_frame python_frames[MAX_FRAMES] = {0};
	struct c_frame c_frames[MAX_FRAMES];
	char result[2 * MAX_FRAMES + 2] = "", *next = result;
	autoarray slot_list slots = {0};
	enum placement placement;

	input.native = c_frames;
	input.native_count = strlen(native);
	for (size_t i = 0; native[i]; i++)
		c_frames[i] = (struct c_frame){
			.sp = 4096 + i * FRAME_SIZE,
			.address = native[i] == 'L' ? LOOP : 0,
			.path = native[i] == 'g' ? "/lib/_greenlet.so" : "/lib/other.so",
			.is_greenlets = native[i] == 'g',
			.interpreter = strchr("iL", native[i])
					       ? (struct interpreter *)input.interpreter
					       : NULL,
		};
	input.python = python_frames;
	input.python_count = strlen(python);
	for (size_t i = 0; python[i]; i++)
		python_frames[i].entry = python[i] == '-'   ? 0
					 : python[i] == 'd' ? ENTRY_DELEGATING
					 : python[i] == 's' ? ENTRY_SUSPENDED
							    : (python[i] - '0') * FRAME_SIZE + 8;

	placement = cpython_runtime.place_frames(&input, &slots);
	placement = greenlet_base_cut(&input, &slots, placement);
	array_each(slot, &slots)
		*next++ = slot->kind == SLOT_NATIVE   ? native[slot->index]
			  : slot->kind == SLOT_PYTHON ? '0' + slot->index
						      : '?';
	assert_string_equal(result, expected);
	return placement != PLACED_APART;
}

static const struct thread_stacks whole = {&with_entries.common, .native_whole = true};
static const struct thread_stacks broken = {.interpreter = &with_entries.common};
static const struct thread_stacks counted = {&with_loops.common, .native_whole = true};

TEST(by_entry_records)
{
	assert_true(check(whole, "nLniLn", "-14", "n01Lni2Ln"));
}

TEST(by_counting_loops)
{
	assert_true(check(counted, "nLniLn", "--", "n0Lni1Ln"));
}

TEST(frames_that_delegate_go_with_the_one_that_was_thrown_into)
{
	assert_true(check(whole, "LiniLn", "0dd4", "012Lini3Ln"));
	assert_true(check(counted, "LiniLn", "-dd-", "012Lini3Ln"));
	assert_true(check(whole, "niniLn", "dd4", "n01ini2Ln"));
	assert_true(check(counted, "niniLn", "dd-", "n01ini2Ln"));
	assert_true(check(counted, "LiniLn", "d-", "0Lini1Ln"));
}

TEST(a_loop_that_has_no_frame_yet)
{
	assert_true(check(counted, "LniLn", "-", "Lni0Ln"));
}

TEST(a_loop_that_checks_the_result_of_its_finished_frame)
{
	assert_true(check(counted, "iLniLn", "-", "iLni0Ln"));
	assert_true(check(counted, "iiLniLn", "-", "iiLni0Ln"));
	assert_true(check(counted, "iiLniLn", "--", "ii0Lni1Ln"));
}

TEST(in_a_greenlet_the_spare_loop_is_the_outermost)
{
	assert_true(check(counted, "LgiLn", "-", "0Lg"));
}

TEST(what_lies_beyond_a_greenlets_base_is_anothers)
{
	assert_true(check(whole, "nLiggnLn", "1", "n0Lig"));
	assert_true(check(broken, "nLiggn", "1", "n0Lig"));
	assert_true(check(whole, "nigiLn", "", "nig"));
}

TEST(a_greenlets_callers_go_above_its_base)
{
	assert_true(check(whole, "LigiLn", "0ss", "0Lig12"));
	assert_true(check(counted, "LigiLiLn", "-ss", "0Lig12"));
	assert_true(check(whole, "nigiLn", "ss", "nig01"));
	assert_true(check(broken, "nLi", "1ss", "n0Li?12"));
}

TEST(amid_a_switch_no_native_caller_is_sure)
{
	assert_false(check(whole, "nggiLnLn", "46", "ng?01"));
}

TEST(a_callback_from_greenlets_library_is_no_base)
{
	assert_true(check(whole, "LigiLn", "04", "0Ligi1Ln"));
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
	struct thread_stacks cut = {&with_entries.common, .native_whole = true, .python_cut = true};

	assert_true(check(cut, "nLniLn", "1--", "n0L12"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(by_entry_records),
		cmocka_unit_test(by_counting_loops),
		cmocka_unit_test(frames_that_delegate_go_with_the_one_that_was_thrown_into),
		cmocka_unit_test(a_loop_that_has_no_frame_yet),
		cmocka_unit_test(a_loop_that_checks_the_result_of_its_finished_frame),
		cmocka_unit_test(in_a_greenlet_the_spare_loop_is_the_outermost),
		cmocka_unit_test(what_lies_beyond_a_greenlets_base_is_anothers),
		cmocka_unit_test(a_greenlets_callers_go_above_its_base),
		cmocka_unit_test(amid_a_switch_no_native_caller_is_sure),
		cmocka_unit_test(a_callback_from_greenlets_library_is_no_base),
		cmocka_unit_test(a_native_failure_costs_no_python_frame),
		cmocka_unit_test(stacks_that_contradict_each_other_are_kept_apart),
		cmocka_unit_test(nothing_is_shown_beyond_a_cut_python_stack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
