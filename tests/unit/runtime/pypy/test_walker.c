/* vmprof's stack, the ring of threads, and the registry of code. */
#include "unit/runtime/pypy/names.h"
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

static const char *stack(void)
{
	return stack_of(&mock);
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

TEST(what_the_code_map_lacks_is_marked)
{
	run_trace(&mock, MEMORY_START);
	interpret(&mock, b);
	assert_string_equal(stack(), "a?b");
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
	put(&mock, thread, RPYTHON_THREAD_READY);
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

TEST(a_thread_is_new_once)
{
	walk_mock(&mock);
	assert_true(mock.was_new);
	assert_int_not_equal(mock.sampled->state, 0);
	walk_mock(&mock);
	assert_false(mock.was_new);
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
		ON_MOCK(what_the_code_map_lacks_is_marked),
		ON_MOCK(an_object_that_has_just_moved),
		ON_LARGE_MOCK(a_long_registry_takes_several_samples),
		ON_LARGE_MOCK(the_search_for_missing_code_is_rationed),
		ON_MOCK(deep_stacks_are_cut),
		ON_MOCK(a_spent_budget_cuts_the_stack),
		ON_MOCK(static_thread_locals_need_no_search),
		ON_MOCK(nonsense_gives_no_frames),
		ON_MOCK(a_thread_that_is_not_pypys_is_no_loss),
		ON_MOCK(a_thread_is_new_once),
		ON_MOCK(the_gil),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
