/* Each way in which a trace's guards and its code map differ from the calls that are under way. */
#include "unit/runtime/pypy/guards.h"
#include "unit/runtime/pypy/names.h"
#include "unit/unit.h"

#define SPILLED PYPY_JIT_REGISTER_SLOTS
#define IN_REGISTER 3

static struct target mock;
static struct function a, b, c, d;

static int set_up(void **state __attribute__((unused)))
{
	mock = mock_pypy(16, 64 << 10);
	give_guards(&mock);
	put(&mock, mock.pypy.gil, THREAD_ID);
	a = add_function(&mock, "a");
	b = add_function(&mock, "b");
	c = add_function(&mock, "c");
	mock.last_id = 1 << 13; /* too large for a tagged integer */
	d = add_function(&mock, "d");
	interpret(&mock, a);
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	mock_clear(&mock);
	return 0;
}

static const char *stack(void)
{
	return stack_of(&mock);
}

static const char *stack_at(uint64_t pc)
{
	mock.instruction_pointer = pc;
	return stack();
}

static uint64_t trace_of(struct function function)
{
	return TRACE(&mock, RANGE(function, 0, TRACE_BYTES));
}

TEST(calls_begin_and_end_between_guards)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, 900), RANGE(b, 100, 400), RANGE(c, 200, 300),
			       RANGE(d, 500, 600));

	ADD_GUARD(&mock, trace, 250, GUARD, RUNS(b), RUNS(c));
	run_trace(&mock, trace);
	assert_string_equal(stack_at(trace + 99), "a");
	assert_string_equal(stack_at(trace + 100), "ab");
	assert_string_equal(stack_at(trace + 299), "abc");
	assert_string_equal(stack_at(trace + 300), "ab");
	assert_string_equal(stack_at(trace + 550), "ad");
	assert_string_equal(stack_at(trace + 950), "a");
	assert_string_equal(stack_at(trace + TRACE_BYTES), "a");
}

TEST(a_call_is_named_by_its_guard_whatever_runs_it)
{
	uint64_t trace = trace_of(a);

	ADD_GUARD(&mock, trace, 400, CALL_GUARD, RUNS(b), CALLS(d));
	run_trace(&mock, trace + 300);
	call_out(&mock, 64); /* as when the callee's trace has given up */
	assert_string_equal(stack(), "abd");
	interpret(&mock, c);
	assert_string_equal(stack(), "abdc");

	run_trace(&mock, trace + 300);
	run_trace(&mock, add_stub(&mock, d) + 200);
	assert_string_equal(stack(), "abdcbd");
}

TEST(recursion_from_an_inlined_function)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 700));

	ADD_GUARD(&mock, trace, 400, CALL_GUARD, RUNS(b), CALLS(b));
	run_trace(&mock, trace + 300);
	assert_string_equal(stack(), "ab");
	run_trace(&mock, trace_of(b) + 50);
	assert_string_equal(stack(), "abb");
}

TEST(a_call_into_the_loop_of_an_inlined_function)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(d, 100, 900),
			       RANGE(b, 150, 700), RANGE(c, 200, 300));

	ADD_GUARD(&mock, trace, 690, CALL_GUARD, RUNS(d), CALLS(b));
	run_trace(&mock, trace);
	assert_string_equal(stack_at(trace + 250), "adbc");
	assert_string_equal(stack_at(trace + 800), "ad");
	mock.instruction_pointer = trace + 600;
	run_trace(&mock, trace_of(b) + 50);
	assert_string_equal(stack(), "adb");
}

TEST(the_collector_is_called_by_the_function_that_allocates)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 400));

	ADD_GUARD(&mock, trace, 500, CALL_GUARD, CALLS(c));
	put_code(&mock, trace + 910, "\xe9\x9d\xfd\xff\xff"); /* to 304 */
	run_trace(&mock, trace + 900);
	call_out(&mock, 64);
	assert_string_equal(stack(), "ab");
}

TEST(a_c_function_before_the_guarded_call)
{
	uint64_t trace = trace_of(a), guard = ADD_GUARD(&mock, trace, 500, CALL_GUARD, CALLS(c));
	uint64_t jit_frame = push_jit_frame(&mock, 0, a);

	run_trace(&mock, trace + 300);
	call_out(&mock, 64);
	assert_string_equal(stack(), "a");
	put(&mock, jit_frame + PYPY_JIT_FRAME_GUARD, guard);
	assert_string_equal(stack(), "ac");
}

TEST(a_delegating_generator_is_named_once_its_id_is_spilled)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(c, 100, 700));

	ADD_GUARD(&mock, trace, 200, GUARD, DELEGATES(IN_REGISTER), RESUMES(c));
	ADD_GUARD(&mock, trace, 400, GUARD, DELEGATES(SPILLED), RESUMES(c));
	push_jit_frame(&mock, 0, b);
	run_trace(&mock, trace);
	assert_string_equal(stack_at(trace + 150), "a?c");
	assert_string_equal(stack_at(trace + 300), "a?c");
	assert_string_equal(stack_at(trace + 500), "abc");
	assert_string_equal(stack_at(trace + 800), "a");
}

TEST(each_trace_has_its_own_variables)
{
	uint64_t outer = trace_of(a), inner = TRACE(&mock, {.end = TRACE_BYTES});

	push_jit_frame(&mock, ADD_GUARD(&mock, outer, 400, CALL_GUARD, DELEGATES(SPILLED)), b);
	push_root(&mock, a.code);
	push_jit_frame(&mock, read_word(&mock, outer), d); /* left over, as the next word says */
	push_root(&mock, 3);
	push_jit_frame(&mock, ADD_GUARD(&mock, inner, 400, CALL_GUARD, DELEGATES(SPILLED)), c);
	run_trace(&mock, outer + 300);
	run_trace(&mock, inner + 300);
	run_trace(&mock, trace_of(c) + 50);
	push_jit_frame(&mock, 0, a);
	assert_string_equal(stack(), "abc");

	/* Another thread has the shadow stack, but one generator's trace says whose it is. */
	put(&mock, mock.pypy.gil, THREAD_ID + 1);
	assert_string_equal(stack(), "a?c");
}

TEST(a_bridge_inherits_calls_that_were_never_made)
{
	uint64_t bridge = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 0, TRACE_BYTES),
				RANGE(c, 0, 400), RANGE(d, 100, 200));

	ADD_GUARD(&mock, bridge, 300, GUARD, RUNS(b));
	run_trace(&mock, bridge);
	assert_string_equal(stack_at(bridge + 150), "abd");
	assert_string_equal(stack_at(bridge + 350), "ab");
	assert_string_equal(stack_at(bridge + 500), "a");
}

TEST(a_bridge_lacks_calls_that_it_resumes)
{
	uint64_t bridge = TRACE(&mock, RANGE(a, 0, 300), RANGE(d, 500, 600));

	ADD_GUARD(&mock, bridge, 200, GUARD, RUNS(b), RUNS(c));
	run_trace(&mock, bridge);
	assert_string_equal(stack_at(bridge + 100), "abc");
	assert_string_equal(stack_at(bridge + 400), "ab");
	assert_string_equal(stack_at(bridge + 550), "a?d"); /* b may have returned unseen */
}

TEST(an_inherited_call_without_a_guard_is_checked_or_marked)
{
	uint64_t right = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 0, 800), RANGE(c, 0, 200));
	uint64_t wrong = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(d, 0, 800), RANGE(c, 0, 200));
	uint64_t bare = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 0, 800));

	ADD_GUARD(&mock, right, 300, GUARD, RUNS(b));
	ADD_GUARD(&mock, wrong, 300, GUARD, RUNS(b));
	run_trace(&mock, right);
	assert_string_equal(stack_at(right + 100), "abc");
	assert_string_equal(stack_at(wrong + 100), "ab?");
	assert_string_equal(stack_at(bare + 100), "a?");
}

TEST(a_bridge_without_a_guard_may_be_in_calls_that_it_lacks)
{
	uint64_t returning = TRACE(&mock, RANGE(a, 0, 300)), staying = trace_of(a);

	run_trace(&mock, returning);
	assert_string_equal(stack_at(returning + 100), "a?");
	assert_string_equal(stack_at(returning + 400), "a?");
	assert_string_equal(stack_at(staying + 100), "a");
}

TEST(ranges_past_the_limit_are_marked)
{
	static struct range ranges[MAX_RANGES + 2];
	const uint64_t first = 100, last = first + MAX_RANGES, size = last + 200;
	uint64_t trace;

	ranges[0] = (struct range)RANGE(a, 0, size);
	for (size_t i = 1; i <= MAX_RANGES; i++)
		ranges[i] = (struct range)RANGE(b, first + i - 1, first + i);
	ranges[MAX_RANGES + 1] = (struct range)RANGE(c, last, last + 100);
	trace = add_trace(&mock, size, ranges, ARRAY_SIZE(ranges));
	ADD_GUARD(&mock, trace, 90, GUARD, );
	run_trace(&mock, trace);
	assert_string_equal(stack_at(trace + last - 3), "ab");
	assert_string_equal(stack_at(trace + last + 50), "a?");

	/* The call that this guard ends is not the one that c makes. */
	ADD_GUARD(&mock, trace, last + 150, CALL_GUARD, CALLS(d));
	call_out(&mock, 64);
	assert_string_equal(stack(), "a?");
}

TEST(a_call_that_is_inherited_twice_is_marked)
{
	uint64_t bridge = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 0, 800), RANGE(b, 0, 200),
				RANGE(b, 400, 500));

	ADD_GUARD(&mock, bridge, 300, GUARD, RUNS(b));
	run_trace(&mock, bridge);
	assert_string_equal(stack_at(bridge + 100), "ab?");
	assert_string_equal(stack_at(bridge + 450), "abb");
}

TEST(guards_that_resume_elsewhere_are_passed_over)
{
	const uint16_t numbers = mock.pypy.resume.guard_numbers;
	uint64_t trace = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 300));
	uint64_t lender = ADD_GUARD(&mock, trace, 200, GUARD, RUNS(b)), merged;

	add_entry(&mock, trace, a.code);
	ADD_GUARD(&mock, trace, 350, COPIED_GUARD, RUNS(b));
	merged = ADD_GUARD(&mock, trace, 400, GUARD, );
	put(&mock, merged + numbers, read_word(&mock, lender + numbers));
	ADD_GUARD(&mock, trace, 0, GUARD, RUNS(c));
	ADD_GUARD(&mock, trace, 450, GUARD, RUNS(d));
	put(&mock, trace + 448, 0); /* it takes no code */
	run_trace(&mock, trace);
	for (uint64_t offset = 300; offset < 500; offset += 20)
		assert_string_equal(stack_at(trace + offset), "a");
}

TEST(a_guard_in_a_slow_path_is_out_of_order)
{
	uint64_t trace = trace_of(a);

	ADD_GUARD(&mock, trace, 200, CALL_GUARD, CALLS(b));
	for (int i = 0; i < 8; i++)
		ADD_GUARD(&mock, trace, 900 + 10 * i, EXCEPTION_GUARD, );
	ADD_GUARD(&mock, trace, 400, CALL_GUARD, CALLS(c));
	run_trace(&mock, trace + 300);
	interpret(&mock, d);
	assert_string_equal(stack(), "acd");
}

TEST(resume_data_of_an_unknown_kind_is_marked)
{
	uint64_t trace = trace_of(a);

	ADD_GUARD(&mock, trace, 400, CALL_GUARD, RUNS(b), CALLS(c));
	mock.pypy.resume.execute_frame++;
	run_trace(&mock, trace + 300);
	interpret(&mock, d);
	assert_string_equal(stack(), "a?d");
}

TEST(inlining_past_the_limit_is_marked)
{
	struct inlined calls[MAX_INLINED];
	uint64_t trace = trace_of(a);

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		calls[i] = (struct inlined)RUNS(b);
	add_guard(&mock, trace, 600, CALL_GUARD, calls, ARRAY_SIZE(calls));
	run_trace(&mock, trace + 500);
	interpret(&mock, c);
	assert_string_equal(stack() + MAX_NESTING - 1, "b?c");
}

#define ON_MOCK(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_MOCK(calls_begin_and_end_between_guards),
		ON_MOCK(a_call_is_named_by_its_guard_whatever_runs_it),
		ON_MOCK(recursion_from_an_inlined_function),
		ON_MOCK(a_call_into_the_loop_of_an_inlined_function),
		ON_MOCK(the_collector_is_called_by_the_function_that_allocates),
		ON_MOCK(a_c_function_before_the_guarded_call),
		ON_MOCK(a_delegating_generator_is_named_once_its_id_is_spilled),
		ON_MOCK(each_trace_has_its_own_variables),
		ON_MOCK(a_bridge_inherits_calls_that_were_never_made),
		ON_MOCK(a_bridge_lacks_calls_that_it_resumes),
		ON_MOCK(an_inherited_call_without_a_guard_is_checked_or_marked),
		ON_MOCK(a_bridge_without_a_guard_may_be_in_calls_that_it_lacks),
		ON_MOCK(ranges_past_the_limit_are_marked),
		ON_MOCK(a_call_that_is_inherited_twice_is_marked),
		ON_MOCK(guards_that_resume_elsewhere_are_passed_over),
		ON_MOCK(a_guard_in_a_slow_path_is_out_of_order),
		ON_MOCK(resume_data_of_an_unknown_kind_is_marked),
		ON_MOCK(inlining_past_the_limit_is_marked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
