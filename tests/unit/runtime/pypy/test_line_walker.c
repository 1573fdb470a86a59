/* Where each frame's instruction comes from, and when nothing says for sure. */
#include "unit/runtime/pypy/guards.h"
#include "unit/unit.h"

#define RUNS_AT(f, at)                                                  \
	{                                                               \
		.function = (f), .has_range = true, .instruction = (at) \
	}
#define FRAME_SLOT (JIT_SLOTS - 2)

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
	give_guards(&mock);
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

static uint64_t enter_trace(uint64_t trace, uint64_t offset)
{
	call(a, 2);
	run_trace(&mock, trace + offset);
	return trace;
}

/* Gives the innermost trace's variables a frame object. */
static void store_frame(uint64_t guard, struct function function, int64_t instruction)
{
	uint64_t frame = enter_frame(&mock, function, instruction);

	put(&mock, mock.pypy.gil, THREAD_ID);
	put(&mock,
	    push_jit_frame(&mock, guard, function) + PYPY_JIT_FRAME_SLOTS + FRAME_SLOT * WORD_BYTES,
	    frame);
}

TEST(between_guards_only_callers_stand_still)
{
	uint64_t trace = enter_trace(
		TRACE(&mock, RANGE(a, 0, 900), RANGE(b, 100, 400), RANGE(c, 200, 300)), 260);

	ADD_GUARD(&mock, trace, 250, GUARD, RUNS_AT(b, 4), RUNS_AT(c, 6));
	assert_string_equal(instructions(), "74-");
	mock.instruction_pointer = trace + 350;
	assert_string_equal(instructions(), "7-");
	mock.instruction_pointer = trace + 450;
	assert_string_equal(instructions(), "-");
}

TEST(a_call_that_can_raise_has_its_guard)
{
	uint64_t trace = enter_trace(TRACE(&mock, RANGE(a, 0, 900), RANGE(b, 100, 700)), 300);

	ADD_GUARD(&mock, trace, 150, GUARD, RUNS_AT(b, 4));
	ADD_GUARD(&mock, trace, 360, EXCEPTION_GUARD, RUNS_AT(b, 10000));
	call_out(&mock, 64);
	walk_mock(&mock);
	assert_int_equal(mock.sampled->frames[0].instruction, 10000);
	assert_int_equal(mock.sampled->frames[1].instruction, OWN_INSTRUCTION);

	put_code(&mock, trace + 330, "\x41\xff\xd3"); /* the guard is this later call's */
	assert_string_equal(instructions(), "7-");
}

TEST(a_generator_is_out_of_date_in_such_a_call)
{
	uint64_t trace = enter_trace(TRACE(&mock, RANGE(a, 0, 900), RANGE(b, 100, 700)), 300);

	store_frame(ADD_GUARD(&mock, trace, 360, EXCEPTION_GUARD,
			      {.function = b, .has_range = true, .frame_slot = FRAME_SLOT}),
		    b, 4);
	call_out(&mock, 64);
	assert_string_equal(instructions(), "7-");
}

TEST(a_callee_has_its_object_until_a_trace_runs_it)
{
	uint64_t trace = enter_trace(TRACE(&mock, RANGE(a, 0, TRACE_BYTES)), 300);

	store_frame(
		ADD_GUARD(&mock, trace, 400, CALL_GUARD, {.function = b, .frame_slot = FRAME_SLOT}),
		b, 4);
	call_out(&mock, 64);
	assert_string_equal(instructions(), "74");
	run_trace(&mock, add_stub(&mock, b) + 200);
	call_out(&mock, 64);
	run_trace(&mock, TRACE(&mock, RANGE(b, 0, TRACE_BYTES)) + 50);
	assert_string_equal(instructions(), "7-");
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
		ON_MOCK(between_guards_only_callers_stand_still),
		ON_MOCK(a_call_that_can_raise_has_its_guard),
		ON_MOCK(a_generator_is_out_of_date_in_such_a_call),
		ON_MOCK(a_callee_has_its_object_until_a_trace_runs_it),
		ON_MOCK(a_build_without_the_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
