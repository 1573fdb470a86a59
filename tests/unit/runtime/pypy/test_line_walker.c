/* Each way in which the chain of frame objects differs from vmprof's stack. */
#include "unit/runtime/pypy/frame_objects.h"
#include "unit/unit.h"

static struct target mock;
static struct function a, b, c;

static uint64_t call(struct function function, int64_t instruction)
{
	interpret(&mock, function);
	return enter_frame(&mock, function, instruction);
}

static int set_up(void **state __attribute__((unused)))
{
	mock = mock_pypy(16, 64 << 10);
	give_frame_objects(&mock);
	a = add_function(&mock, "a");
	b = add_function(&mock, "b");
	c = add_function(&mock, "c");
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	mock_clear(&mock);
	return 0;
}

/* From the root on, a digit for each frame that has an instruction, and `-` for the others. */
static const char *instructions(void)
{
	static char text[MAX_PYTHON_FRAMES + 1];
	size_t count;

	walk_mock(&mock);
	count = mock.sampled->frame_count;
	for (size_t i = 0; i < count; i++) {
		int32_t instruction = mock.sampled->frames[i].instruction;

		text[count - 1 - i] =
			(char)(instruction == NO_INSTRUCTION ? '-' : '0' + instruction);
	}
	text[count] = '\0';
	return text;
}

TEST(recursion_while_a_call_begins)
{
	call(a, 2);
	call(a, 4);
	interpret(&mock, a);
	assert_string_equal(instructions(), "24-");
	enter_frame(&mock, a, 6);
	assert_string_equal(instructions(), "246");
}

TEST(frames_that_are_being_traced_have_no_nodes)
{
	call(a, 2);
	enter_frame(&mock, b, 4);
	call(c, 6);
	assert_string_equal(instructions(), "26");
}

TEST(a_greenlet_stops_short_of_its_parent)
{
	enter_frame(&mock, a, 8);
	enter_frame(&mock, c, -1);
	call(a, 2);
	assert_string_equal(instructions(), "2");
}

TEST(a_frame_that_the_collector_has_moved)
{
	uint64_t old = call(a, 2), moved = allocate(&mock, FRAME_BYTES);

	put_bytes(&mock, moved, mock.memory.items + (old - MEMORY_START), FRAME_BYTES);
	put(&mock, old, RPYTHON_MOVED);
	put(&mock, old + WORD_BYTES, moved);
	call(b, 4);
	assert_string_equal(instructions(), "24");
}

TEST(callers_beyond_a_trace_whose_variables_have_grown)
{
	uint64_t frame, outgrown;

	call(a, 2);
	frame = call(b, 4);
	outgrown = add_jit_frame(&mock, frame);
	enter_virtual_frame(&mock, outgrown);
	put(&mock, outgrown + PYPY_JIT_FRAME_FORWARD, add_jit_frame(&mock, frame));
	call(c, 6);
	assert_string_equal(instructions(), "2-6");
}

TEST(a_stale_start_needs_the_gil)
{
	uint64_t caller = call(a, 2), frame = call(b, 4), ended = add_jit_frame(&mock, frame);

	push_root(&mock, frame);
	push_root(&mock, caller); /* left over */
	push_root(&mock, 3);
	push_root(&mock, 1);
	push_root(&mock, add_jit_frame(&mock, frame));
	push_root(&mock, enter_frame(&mock, a, 8)); /* left over, like the next */
	put(&mock, read_word(&mock, top_frame(&mock)) + mock.pypy.frames.frame_back, 0);
	put(&mock, ended + PYPY_JIT_FRAME_EXIT, caller);
	push_root(&mock, ended);
	enter_virtual_frame(&mock, 0);

	assert_string_equal(instructions(), "--");
	put(&mock, mock.pypy.gil, THREAD_ID);
	assert_string_equal(instructions(), "2-");
}

TEST(a_chain_without_a_root_gives_nothing)
{
	uint64_t root = call(a, 2), back = root + mock.pypy.frames.frame_back;

	call(a, 4);
	put(&mock, back, a.code);
	assert_string_equal(instructions(), "--");
	put(&mock, back, root);
	assert_string_equal(instructions(), "--");
}

TEST(a_build_without_the_layout)
{
	call(a, 2);
	mock.pypy.frames = (struct pypy_frames){};
	assert_string_equal(instructions(), "-");
}

#define ON_MOCK(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_MOCK(recursion_while_a_call_begins),
		ON_MOCK(frames_that_are_being_traced_have_no_nodes),
		ON_MOCK(a_greenlet_stops_short_of_its_parent),
		ON_MOCK(a_frame_that_the_collector_has_moved),
		ON_MOCK(callers_beyond_a_trace_whose_variables_have_grown),
		ON_MOCK(a_stale_start_needs_the_gil),
		ON_MOCK(a_chain_without_a_root_gives_nothing),
		ON_MOCK(a_build_without_the_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
