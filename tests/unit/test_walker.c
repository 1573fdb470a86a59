#include "unit/unit.h"
#include "unit/walker.h"

static struct cpython_space space;

/* Walks, and returns the leaf as `name:line`. */
static char *walk(const struct mock *mock)
{
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	frame_id leaf;

	space = (struct cpython_space){};
	walk_memory(&(struct target){mock->memory.items, mock->memory.count, code}, mock->layout,
		    &space);
	if (!space.frame_count || !code_table_frame(code, &space.frames[0], profile, &leaf))
		return xstrdup("");
	return xasprintf("%s:%u", profile_string(profile, profile_frame(profile, leaf)->name),
			 profile_frame(profile, leaf)->line);
}

static void expect(const struct mock *mock, const char *leaf, size_t depth, uint32_t flags)
{
	autofree char *found = walk(mock);

	assert_string_equal(found, leaf);
	assert_int_equal(space.frame_count, depth);
	assert_int_equal(space.flags, flags);
}

static void on_every_layout(size_t depth, void (*check)(struct mock *mock))
{
	struct cpython_layout layout;
	size_t index = 0;

	for (; layout_at(index, &layout); index++) {
		cleanup(mock_clear) struct mock mock = mock_process(&layout, depth);

		check(&mock);
	}
	assert_true(index >= 22);
}

static void is_whole(struct mock *mock)
{
	expect(mock, "settle:8", MAX_PYTHON_FRAMES, 0);
}

static void is_cut(struct mock *mock)
{
	expect(mock, "settle:8", MAX_PYTHON_FRAMES, SAMPLE_PYTHON_CUT);
}

TEST(stacks_are_whole_up_to_the_limit_and_cut_past_it)
{
	on_every_layout(MAX_PYTHON_FRAMES, is_whole);
	on_every_layout(MAX_PYTHON_FRAMES + 1, is_cut);
}

static void break_it(struct mock *mock)
{
	mock_set(mock, mock->leaf, mock->layout->frame_previous, 8);
	expect(mock, "", 0, SAMPLE_NO_FRAMES);
	mock_set(mock, mock->leaf, mock->layout->frame_previous, 0);
	expect(mock, "settle:8", 1, 0);
	mock_set(mock, mock->code, mock->layout->object_type, mock->thread);
	expect(mock, "", 0, SAMPLE_NO_FRAMES);
}

TEST(a_wild_pointer_or_another_type_leaves_no_frames)
{
	on_every_layout(3, break_it);
}

static void disown_it(struct mock *mock)
{
	mock_set(mock, mock->thread, mock->layout->thread_id, THREAD_ID + 1);
	expect(mock, "", 0, 0);
	mock_set(mock, mock->thread, mock->layout->thread_next, mock->thread);
	expect(mock, "", 0, SAMPLE_NO_THREAD);
}

TEST(another_threads_state_is_passed_over_and_a_loop_of_them_ends)
{
	on_every_layout(3, disown_it);
}

static void bury_it(struct mock *mock)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t interpreter, first = mock->thread;

	for (int i = 0; i < 1000; i++) {
		uint64_t other = mock_allocate(mock, CPYTHON_OBJECT_MAX);

		mock_set(mock, other, layout->thread_next, TAKE(first, other));
	}
	memcpy(&interpreter, mock->memory.items, sizeof(interpreter));
	mock_set(mock, interpreter, layout->interpreter_threads, first);
	mock_set(mock, THREAD_ID - 24, 0, mock->thread);
	expect(mock, "settle:8", 1, 0);
	assert_int_equal(space.passed_over, 1000);

	space = (struct cpython_space){.state_slot = space.state_slot};
	walk_memory(&(struct target){mock->memory.items, mock->memory.count, NULL}, layout, &space);
	assert_int_equal(space.thread_state, mock->thread);
	assert_int_equal(space.passed_over, layout->thread_cached ? 0 : 1000);
}

TEST(a_long_search_for_a_state_saves_the_next)
{
	on_every_layout(1, bury_it);
}

static void rename_it(struct mock *mock)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t before;

	expect(mock, "settle:8", 1, 0);
	before = space.frames[0].code;
	mock_write(mock,
		   mock->name + (present(layout->str_length) ? layout->str_ascii_data
							     : layout->bytes_data),
		   "k", 1);
	expect(mock, "kettle:8", 1, 0);
	assert_int_not_equal(space.frames[0].code, before);
}

TEST(code_at_a_reused_address_gets_a_new_id)
{
	on_every_layout(1, rename_it);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_are_whole_up_to_the_limit_and_cut_past_it),
		cmocka_unit_test(a_wild_pointer_or_another_type_leaves_no_frames),
		cmocka_unit_test(another_threads_state_is_passed_over_and_a_loop_of_them_ends),
		cmocka_unit_test(a_long_search_for_a_state_saves_the_next),
		cmocka_unit_test(code_at_a_reused_address_gets_a_new_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
