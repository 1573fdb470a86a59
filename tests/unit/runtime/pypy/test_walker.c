/* Each way in which PyPy's stack and code map differ from the calls that are under way. */
#include "runtime/pypy/operations.h"
#include "unit/runtime/pypy/walker.h"
#include "unit/unit.h"

static size_t many_slots = 3 * SLOTS_IN_INTERRUPT;

static struct target mock;
static struct function a, b, c, d;

static int set_up(void **state)
{
	mock = mock_pypy(*state ? *(size_t *)*state : 16, 64 << 10);
	a = add_function(&mock, "a");
	b = add_function(&mock, "b");
	c = add_function(&mock, "c");
	d = add_function(&mock, "d");
	interpret(&mock, a);
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	mock_clear(&mock);
	reads.allowed = SIZE_MAX;
	return 0;
}

/* The first letter of each name from the root on, and `?` for a frame that has none. */
static const char *stack(void)
{
	static struct python_frame shown[MAX_PYTHON_FRAMES];
	static char text[MAX_PYTHON_FRAMES + 1];
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	size_t count;
	frame_id id;

	walk_mock(&mock);
	count = pypy_runtime.choose_frames(
		&(struct thread_stacks){.python = mock.sampled->frames,
					.python_count = mock.sampled->frame_count},
		mock.code, shown);
	code_table_next_profile(mock.code);
	memset(text, '?', count);
	for (size_t i = 0; i < count; i++)
		if (code_table_frame(mock.code, &shown[i], profile, &id))
			text[count - 1 - i] =
				*profile_string(profile, profile_frame(profile, id)->name);
	text[count] = '\0';
	return text;
}

static const char *stack_at(uint64_t pc)
{
	mock.instruction_pointer = pc;
	return stack();
}

TEST(interpreted_calls_but_hidden_ones)
{
	put_bytes(&mock, c.code + mock.pypy.code_hidden, "\1", 1);
	interpret(&mock, b);
	interpret(&mock, b);
	interpret(&mock, c);
	interpret(&mock, d);
	assert_string_equal(stack(), "abbd");
	assert_int_equal(mock.sampled->flags, 0);
}

TEST(inlined_calls)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, 900), RANGE(b, 100, 400), RANGE(c, 200, 300),
			       RANGE(d, 500, 600));

	run_trace(&mock, trace);
	assert_string_equal(stack_at(trace + 99), "a");
	assert_string_equal(stack_at(trace + 100), "ab");
	assert_string_equal(stack_at(trace + 299), "abc");
	assert_string_equal(stack_at(trace + 300), "ab");
	assert_string_equal(stack_at(trace + 550), "ad");
	assert_string_equal(stack_at(trace + 950), "a");
	assert_string_equal(stack_at(trace + TRACE_BYTES), "a");
}

TEST(a_call_into_the_loop_of_an_inlined_function)
{
	run_trace(&mock, TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 700)) + 700 - 151);
	run_trace(&mock, TRACE(&mock, RANGE(b, 0, TRACE_BYTES)) + 50);
	assert_string_equal(stack(), "ab");
}

TEST(recursion_from_an_inlined_function)
{
	run_trace(&mock, TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 700)) + 700 - 251);
	run_trace(&mock, TRACE(&mock, RANGE(b, 0, TRACE_BYTES)) + 1000);
	run_trace(&mock, TRACE(&mock, RANGE(b, 0, TRACE_BYTES)) + 50);
	assert_string_equal(stack(), "abbb");
}

TEST(a_stub_names_what_it_calls)
{
	run_trace(&mock, TRACE(&mock, RANGE(a, 0, TRACE_BYTES)) + 300);
	run_trace(&mock, add_stub(&mock, b) + 200);
	interpret(&mock, b);
	assert_string_equal(stack(), "abb");

	put(&mock, b.code + mock.pypy.code_flags, 0x20);
	assert_string_equal(stack(), "ab"); /* which now resumes a generator */
}

TEST(a_trace_that_gave_up_is_named_by_its_caller)
{
	uint64_t caller = TRACE(&mock, RANGE(a, 0, TRACE_BYTES));

	make_calls(&mock, caller + 500, TRACE(&mock, RANGE(b, 0, TRACE_BYTES)));
	run_trace(&mock, caller + 500);
	interpret(&mock, c);
	assert_string_equal(stack(), "abc");

	make_calls(&mock, caller + 500, MEMORY_START);
	assert_string_equal(stack(), "a?c");
}

TEST(the_collector_is_called_by_the_function_that_allocates)
{
	uint64_t trace = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 100, 400));

	put_code(&mock, trace + 910, "\xe9\x9d\xfd\xff\xff"); /* to 304 */
	run_trace(&mock, trace + 900);
	call_out(&mock, 64);
	assert_string_equal(stack(), "ab");
}

TEST(a_bridge_drops_inherited_calls_that_never_return)
{
	uint64_t bridge = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 0, TRACE_BYTES),
				RANGE(c, 0, 400), RANGE(d, 100, 200));

	run_trace(&mock, bridge + 150);
	make_bridge(&mock, bridge, ENDING_JUMP);
	assert_string_equal(stack(), "acd");
	make_bridge(&mock, bridge, ENDING_RETURN);
	assert_string_equal(stack(), "ad");
	make_bridge(&mock, bridge, ENDING_UNKNOWN);
	assert_string_equal(stack(), "abcd");
}

TEST(a_bridge_that_resumes_before_its_innermost_call)
{
	uint64_t bridge = TRACE(&mock, RANGE(a, 0, TRACE_BYTES), RANGE(b, 0, TRACE_BYTES),
				RANGE(c, 0, 400), RANGE(c, 100, 200));

	make_bridge(&mock, bridge, ENDING_JUMP);
	run_trace(&mock, bridge);
	assert_string_equal(stack_at(bridge + 150), "abc");
	assert_string_equal(stack_at(bridge + 300), "ab");
	assert_string_equal(stack_at(bridge + 500), "a");
}

TEST(what_the_code_map_lacks_is_marked)
{
	run_trace(&mock, MEMORY_START);
	interpret(&mock, b);
	assert_string_equal(stack(), "a?b");
}

TEST(inlining_past_the_limit_is_marked)
{
	struct range ranges[MAX_NESTING + 1] = {RANGE(a, 0, TRACE_BYTES)};

	for (size_t i = 1; i <= MAX_NESTING; i++)
		ranges[i] = (struct range)RANGE(b, i, 600);
	run_trace(&mock, add_trace(&mock, TRACE_BYTES, ranges, ARRAY_SIZE(ranges)) + 500);
	run_trace(&mock, TRACE(&mock, RANGE(c, 0, TRACE_BYTES)) + 50);
	assert_string_equal(stack() + MAX_NESTING - 1, "b?c");
}

TEST(an_object_that_has_just_moved)
{
	uint64_t copy = allocate(&mock, CODE_BYTES);

	put_bytes(&mock, copy, mock.memory.items + (a.code - MEMORY_START), CODE_BYTES);
	put(&mock, a.code, (uint64_t)-42);
	put(&mock, a.code + 8, copy);
	assert_string_equal(stack(), "a");
}

TEST(a_long_registry_takes_several_samples)
{
	assert_string_equal(stack(), "?");
	assert_string_equal(stack(), "?");
	assert_string_equal(stack(), "?");
	assert_string_equal(stack(), "a");

	/* Passed on the way, so that it takes no search. */
	interpret(&mock, d);
	walk_mock(&mock);
	assert_true(code_table_has(mock.code, mock.sampled->frames[0].code));
	assert_int_equal(mock.space->max_slots, SLOTS_IN_INTERRUPT);
}

TEST(the_search_for_missing_code_is_rationed)
{
	const size_t samples = 2000, credit = LAPS_ON_CREDIT * many_slots;
	size_t visited = 0;

	interpret(&mock, (struct function){.id = 4000});
	for (size_t i = 0; i < samples; i++) {
		walk_mock(&mock);
		visited += SLOTS_IN_INTERRUPT - mock.space->max_slots;
	}
	assert_string_equal(stack(), "a?");
	assert_in_range(visited, credit, credit + samples * SLOTS_PER_SAMPLE + SLOTS_IN_INTERRUPT);
}

TEST(deep_stacks_are_cut)
{
	for (int i = 1; i < MAX_PYTHON_FRAMES; i++)
		interpret(&mock, b);
	walk_mock(&mock);
	assert_int_equal(mock.sampled->frame_count, MAX_PYTHON_FRAMES);
	assert_int_equal(mock.sampled->flags, 0);

	interpret(&mock, b);
	walk_mock(&mock);
	assert_int_equal(mock.sampled->frame_count, MAX_PYTHON_FRAMES);
	assert_int_equal(mock.sampled->flags, SAMPLE_PYTHON_CUT);
}

TEST(a_spent_budget_cuts_the_stack)
{
	for (int i = 0; i < 100; i++)
		interpret(&mock, b);
	assert_int_equal(strlen(stack()), 101);

	reads.allowed = 50;
	assert_int_equal(strspn(stack(), "b"), mock.sampled->frame_count);
	assert_in_range(mock.sampled->frame_count, 40, 50);
	assert_int_equal(mock.sampled->flags, SAMPLE_PYTHON_CUT);
}

/* Its variables lie just below its thread pointer. */
static void add_thread(void)
{
	uint64_t head = mock.pypy.threads + RPYTHON_THREAD_NEXT, thread = allocate(&mock, 48), next;

	read_memory(&mock, &next, sizeof(next), head);
	put(&mock, thread, THREAD_READY);
	put(&mock, thread + mock.pypy.thread_id, thread + 64);
	put(&mock, thread + RPYTHON_THREAD_NEXT, next);
	put(&mock, head, thread);
}

TEST(static_thread_locals_need_no_search)
{
	for (int i = 0; i < 1000; i++)
		add_thread();
	assert_string_equal(stack(), "");
	assert_int_equal(mock.sampled->flags, 0);
	assert_in_range(reads.made, 1, 16);
}

TEST(nonsense_gives_no_frames)
{
	push_node(&mock, allocate(&mock, 24), 9, a.id);
	interpret(&mock, b);
	assert_string_equal(stack(), "");
	assert_int_equal(mock.sampled->flags, SAMPLE_NO_FRAMES);
}

TEST(a_thread_that_is_not_pypys_is_no_loss)
{
	put(&mock, mock.thread + mock.pypy.thread_id, THREAD_ID + 1);
	assert_string_equal(stack(), "");
	assert_int_equal(mock.sampled->flags, 0);

	put(&mock, mock.thread + RPYTHON_THREAD_NEXT, mock.thread);
	assert_string_equal(stack(), "");
	assert_int_equal(mock.sampled->flags, SAMPLE_NO_THREAD);
}

TEST(the_gil)
{
	put(&mock, mock.pypy.gil, THREAD_ID);
	walk_mock(&mock);
	assert_int_equal(mock.sampled->flags, SAMPLE_HOLDS_GIL);

	mock.sampled->futex = mock.pypy.gil + 8;
	walk_mock(&mock);
	assert_int_equal(mock.sampled->flags, SAMPLE_GIL_WAIT);
}

#define ON_MOCK(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
#define ON_LARGE_MOCK(function) \
	cmocka_unit_test_prestate_setup_teardown(function, set_up, tear_down, &many_slots)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_MOCK(interpreted_calls_but_hidden_ones),
		ON_MOCK(inlined_calls),
		ON_MOCK(a_call_into_the_loop_of_an_inlined_function),
		ON_MOCK(recursion_from_an_inlined_function),
		ON_MOCK(a_stub_names_what_it_calls),
		ON_MOCK(a_trace_that_gave_up_is_named_by_its_caller),
		ON_MOCK(the_collector_is_called_by_the_function_that_allocates),
		ON_MOCK(a_bridge_drops_inherited_calls_that_never_return),
		ON_MOCK(a_bridge_that_resumes_before_its_innermost_call),
		ON_MOCK(what_the_code_map_lacks_is_marked),
		ON_MOCK(inlining_past_the_limit_is_marked),
		ON_MOCK(an_object_that_has_just_moved),
		ON_LARGE_MOCK(a_long_registry_takes_several_samples),
		ON_LARGE_MOCK(the_search_for_missing_code_is_rationed),
		ON_MOCK(deep_stacks_are_cut),
		ON_MOCK(a_spent_budget_cuts_the_stack),
		ON_MOCK(static_thread_locals_need_no_search),
		ON_MOCK(nonsense_gives_no_frames),
		ON_MOCK(a_thread_that_is_not_pypys_is_no_loss),
		ON_MOCK(the_gil),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
