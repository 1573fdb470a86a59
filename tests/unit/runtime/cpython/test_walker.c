#include "unit/runtime/cpython/walker.h"
#include "unit/unit.h"

static struct sampled sampled;
static const struct python_thread *const thread = &sampled.thread;

/* Walks, and returns the leaf as `name:line`. */
static char *walk(const struct mock *mock)
{
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	frame_id leaf;

	sampled = (struct sampled){};
	walk_memory(&(struct target){mock->memory.items, mock->memory.count, code}, mock->layout,
		    &sampled);
	if (!thread->frame_count || !code_table_frame(code, &thread->frames[0], profile, &leaf))
		return xstrdup("");
	return xasprintf("%s:%u", profile_string(profile, profile_frame(profile, leaf)->name),
			 profile_frame(profile, leaf)->line);
}

static void expect(const struct mock *mock, const char *leaf, size_t depth, uint32_t flags)
{
	autofree char *found = walk(mock);

	assert_string_equal(found, leaf);
	assert_int_equal(thread->frame_count, depth);
	assert_int_equal(thread->flags & ~SAMPLE_NEW_THREAD, flags);
}

static void on_every_layout(size_t depth, void (*check)(struct mock *mock))
{
	struct cpython_build build;
	size_t index = 0;

	for (; cpython_build_at(index, &build); index++) {
		cleanup(mock_clear) struct mock mock = mock_process(&build.layout, depth);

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
	mock_set(mock, mock->leaf, mock->layout->frame_previous, mock->root);
	expect(mock, "settle:8", 2, 0);
	mock_set(mock, mock->code, mock->layout->object_type, mock->thread);
	expect(mock, "", 0, SAMPLE_NO_FRAMES);
}

TEST(a_wild_pointer_or_another_type_leaves_no_frames)
{
	on_every_layout(3, break_it);
}

static void unlink_it(struct mock *mock)
{
	const struct cpython_layout *layout = mock->layout;

	if (layout->frame_lasti_unit)
		return;
	mock_set(mock, mock->leaf, layout->frame_previous, 0);
	expect(mock, "", 0, SAMPLE_NO_FRAMES);
	mock_set(mock, mock->leaf, layout->frame_function, 0); /* as Nuitka's frames are */
	expect(mock, "settle:8", 1, 0);
}

TEST(a_chain_ends_only_where_c_called_it_or_made_the_frame)
{
	on_every_layout(3, unlink_it);
}

static void disown_it(struct mock *mock)
{
	mock_set(mock, mock->thread, mock->layout->thread_id, THREAD_ID + 1);
	expect(mock, "", 0, 0);
	mock_set(mock, mock->thread, mock->layout->thread_next, mock->thread);
	expect(mock, "", 0, SAMPLE_NO_THREAD);
}

static void walk_without_id(struct mock *mock)
{
	cleanup(code_table_freep) struct code_table *code = code_table_new();

	for (int is_alone = 0; is_alone <= 1; is_alone++) {
		sampled = (struct sampled){.thread.is_alone = is_alone, .lacks_id = true};
		walk_memory(&(struct target){mock->memory.items, mock->memory.count, code},
			    mock->layout, &sampled);
		assert_int_equal(thread->id, is_alone ? THREAD_ID : 0);
		assert_int_equal(thread->frame_count, is_alone ? 3 : 0);
		assert_int_equal(thread->flags & SAMPLE_NO_THREAD, is_alone ? 0 : SAMPLE_NO_THREAD);
	}
}

TEST(a_thread_without_an_id_is_read_if_it_is_alone_and_else_counted)
{
	on_every_layout(3, walk_without_id);
}

TEST(another_threads_state_is_passed_over_and_a_loop_of_them_ends)
{
	on_every_layout(3, disown_it);
}

#define FEW_READS 100UL
#define CROWD 3500

static uint64_t word_at(const struct mock *mock, uint64_t address)
{
	uint64_t word;

	memcpy(&word, mock->memory.items + (address - MEMORY_START), sizeof(word));
	return word;
}

static uint64_t list_head(const struct mock *mock)
{
	return word_at(mock, HEAD) + mock->layout->interpreter_threads;
}

/* A new state, at the head of the list. */
static uint64_t add_state(struct mock *mock, uint64_t thread_id)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t state = mock_allocate(mock, 2 * (size_t)CPYTHON_OBJECT_MAX);

	mock_set(mock, state, layout->thread_id, thread_id);
	if (present(layout->thread_serial))
		mock_set(mock, state, layout->thread_serial, mock->memory.count);
	if (present(layout->thread_started))
		mock_set(mock, state, layout->thread_started, thread_id != 0);
	mock_set(mock, state, layout->thread_next, word_at(mock, list_head(mock)));
	mock_set(mock, list_head(mock), 0, state);
	return state;
}

static void add_crowd(struct mock *mock, size_t count)
{
	while (count--)
		add_state(mock, 1);
}

/* As the next sample of the same thread does. Returns how many frames it finds. */
static size_t walk_again(const struct mock *mock)
{
	walk_memory(&(struct target){mock->memory.items, mock->memory.count, NULL}, mock->layout,
		    &sampled);
	return thread->frame_count;
}

/* The thread goes on under another state. */
static void move_to(struct mock *mock, uint64_t state)
{
	const struct cpython_layout *layout = mock->layout;

	mock_set(mock, state, layout->thread_id, THREAD_ID);
	mock_set(mock, state, layout->thread_frame,
		 word_at(mock, mock->thread + layout->thread_frame));
	if (present(layout->thread_started))
		mock_set(mock, state, layout->thread_started, 1);
}

static void make_it_native(struct mock *mock)
{
	mock_set(mock, mock->thread, mock->layout->thread_id, 1);
}

static void bury_it(struct mock *mock)
{
	add_crowd(mock, CROWD);
	expect(mock, "settle:8", 1, 0);
	assert_true(reads.made > CROWD);
	assert_int_equal(thread->flags, SAMPLE_NEW_THREAD);
	assert_int_equal(walk_again(mock), 1);
	assert_int_equal(thread->flags, 0);
	assert_true(reads.made < FEW_READS);

	make_it_native(mock);
	assert_int_equal(walk_again(mock), 0);
	assert_int_equal(walk_again(mock), 0);
	assert_int_equal(thread->flags, 0);
	assert_true(reads.made < FEW_READS);
}

TEST(a_long_search_saves_the_next_whether_or_not_it_finds_a_state)
{
	on_every_layout(1, bury_it);
}

static void call_back_into_python(struct mock *mock)
{
	make_it_native(mock);
	add_crowd(mock, 100);
	expect(mock, "", 0, 0);

	move_to(mock, add_state(mock, THREAD_ID));
	add_crowd(mock, 100);
	assert_int_equal(walk_again(mock), 1);
}

static void start_it_late(struct mock *mock)
{
	uint64_t state;

	make_it_native(mock);
	add_crowd(mock, 100);
	state = add_state(mock, 0);
	add_crowd(mock, 100);
	expect(mock, "", 0, 0);

	move_to(mock, state);
	assert_int_equal(walk_again(mock), 1);
}

/* The pool leaves Python, our thread enters, and the pool comes back to the same addresses. */
static void hide_it_behind_a_pool(struct mock *mock)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t ours, pool[20];
	size_t missed = 0;

	make_it_native(mock);
	add_crowd(mock, 100);
	ours = add_state(mock, 1);
	for (size_t i = 0; i < ARRAY_SIZE(pool); i++)
		pool[i] = add_state(mock, 2 + i);
	expect(mock, "", 0, 0);

	move_to(mock, ours);
	for (size_t i = 0; i < ARRAY_SIZE(pool) && present(layout->thread_serial); i++)
		mock_set(mock, pool[i], layout->thread_serial, i);
	for (int i = 0; i < 100; i++)
		missed += !walk_again(mock);
	assert_in_range(missed, 0, present(layout->thread_serial) ? 0 : 1);
}

/* A newer interpreter, whose list is searched first. */
static void put_another_list_before_it(struct mock *mock)
{
	const struct cpython_layout *layout = mock->layout;
	uint64_t oldest = word_at(mock, HEAD);

	add_crowd(mock, CROWD);
	mock_set(mock, HEAD, 0, mock_allocate(mock, layout->interpreter_threads + 64));
	mock_set(mock, word_at(mock, HEAD), layout->interpreter_next, oldest);
	add_crowd(mock, 20);
	expect(mock, "settle:8", 1, 0);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(walk_again(mock), 1);
		assert_true(reads.made < 2 * FEW_READS);
	}
}

TEST(the_longest_of_several_lists_is_the_one_that_is_skipped)
{
	on_every_layout(1, put_another_list_before_it);
}

TEST(a_thread_that_had_no_state_is_found_once_it_has_one)
{
	on_every_layout(1, call_back_into_python);
	on_every_layout(1, start_it_late);
	on_every_layout(1, hide_it_behind_a_pool);
}

static void nest_states(struct mock *mock)
{
	if (mock->layout->frame_lasti_unit)
		return;
	expect(mock, "settle:8", 1, 0);
	for (size_t count = 2; count <= MAX_CHAINS + 1; count++) {
		uint64_t state = add_state(mock, THREAD_ID);

		mock_set(mock, state, mock->layout->thread_frame, mock_calls(mock, 1));
		assert_int_equal(walk_again(mock), count <= MAX_CHAINS ? count : 0);
		for (size_t i = 1; i < thread->frame_count; i++)
			assert_true(thread->frames[i - 1].entry < thread->frames[i].entry);
	}
	assert_int_equal(thread->flags, SAMPLE_NO_THREAD);
}

TEST(a_thread_may_have_only_so_many_states)
{
	on_every_layout(1, nest_states);
}

static void bury_two(struct mock *mock)
{
	uint64_t second = add_state(mock, THREAD_ID);

	if (mock->layout->frame_lasti_unit)
		return;
	mock_set(mock, second, mock->layout->thread_frame, mock_calls(mock, 1));
	add_crowd(mock, 100);
	expect(mock, "settle:8", 2, 0);
	assert_int_equal(walk_again(mock), 2);
}

TEST(a_threads_second_state_does_not_hide_its_first)
{
	on_every_layout(1, bury_two);
}

/* Each thread of the crowd has its state just below its thread pointer, as ours does. */
static void give_them_slots(struct mock *mock)
{
	const size_t slot = 24, block = 2 * THREAD_DATA_END;
	uint64_t pointer = mock_allocate(mock, 201 * block);

	for (int i = 0; i < 200; i++) {
		pointer += block;
		mock_set(mock, pointer - slot, 0, add_state(mock, pointer));
	}
	mock_set(mock, THREAD_ID - slot, 0, mock->thread);
	expect(mock, "settle:8", 1, 0);
	assert_true(reads.made < FEW_READS);
}

TEST(a_threads_first_search_is_short_where_others_show_where_to_look)
{
	on_every_layout(1, give_them_slots);
}

/* Ours runs a state of another's making, whose slot is at first on a page that is being moved. */
static void borrow_a_state(struct mock *mock)
{
	const size_t slot = 24, block = 2 * THREAD_DATA_END;
	uint64_t maker = mock_allocate(mock, 2 * block) + block;
	uint64_t makers = add_state(mock, maker), lent = add_state(mock, maker);

	if (!present(mock->layout->thread_status))
		return;
	mock_allocate(mock, MAX_STATE_SIZE); /* or the call would pass for a part of the state */
	mock_set(mock, lent, mock->layout->thread_frame, mock_calls(mock, 1));
	mock_set(mock, THREAD_ID - slot, 0, lent);
	sampled = (struct sampled){.thread.stack_end = MEMORY_START + mock->memory.count};
	assert_int_equal(walk_again(mock), 1);

	mock_set(mock, maker - slot, 0, makers);
	assert_int_equal(walk_again(mock), 2);
}

TEST(a_slot_that_was_not_found_is_looked_for_again)
{
	on_every_layout(1, borrow_a_state);
}

static void search_in_parts(struct mock *mock)
{
	size_t samples = 2;

	add_crowd(mock, CROWD);
	expect(mock, "", 0, SAMPLE_NO_THREAD);
	for (; !walk_again(mock); samples++) {
		assert_int_equal(thread->flags, SAMPLE_NO_THREAD);
		assert_in_range(reads.made, reads.allowed, reads.allowed + FEW_READS);
		assert_true(samples < CROWD / (reads.allowed - FEW_READS) + 1);
	}
}

static void cut_it(struct mock *mock)
{
	autofree char *leaf = walk(mock);

	assert_string_equal(leaf, "settle:8");
	assert_int_equal(thread->flags, SAMPLE_PYTHON_CUT | SAMPLE_NEW_THREAD);
	assert_in_range(thread->frame_count, 1, MAX_PYTHON_FRAMES - 1);
	assert_in_range(reads.made, reads.allowed, reads.allowed + 8);
}

TEST(a_spent_budget_cuts_the_stack_and_a_search_goes_on_in_the_next_sample)
{
	reads.allowed = 500;
	on_every_layout(1, search_in_parts);
	reads.allowed = 100;
	on_every_layout(MAX_PYTHON_FRAMES, cut_it);
	reads.allowed = SIZE_MAX;
}

static void change_initial(struct mock *mock)
{
	uint64_t before = thread->frames[0].code;

	mock_write(mock, mock->name + str_head_size(mock->layout), "k", 1);
	free(walk(mock));
	assert_int_not_equal(thread->frames[0].code, before);
}

static void rename_it(struct mock *mock)
{
	char long_name[WINDOW_SIZE + 1] = "";

	expect(mock, "settle:8", 1, 0);
	change_initial(mock);
	expect(mock, "kettle:8", 1, 0);

	mock->name = mock_text(mock, memset(long_name, 's', WINDOW_SIZE));
	mock_set(mock, mock->code, mock->layout->code_name, mock->name);
	free(walk(mock));
	change_initial(mock);
}

TEST(code_at_a_reused_address_gets_a_new_id)
{
	on_every_layout(1, rename_it);
}

static uint64_t id_in(const struct mock *mock, uint64_t image)
{
	cleanup(code_table_freep) struct code_table *code = code_table_new();

	sampled = (struct sampled){.thread = {.image = image, .program = "python3"}};
	walk_memory(&(struct target){mock->memory.items, mock->memory.count, code}, mock->layout,
		    &sampled);
	return thread->frames[0].code;
}

static void fork_it(struct mock *mock)
{
	const struct cpython_layout *layout = mock->layout;
	size_t first_reads;
	uint64_t id;

	/* From 3.13 it takes more than this process has for versions to hold. */
	if (!present(layout->code_version) || present(layout->interpreter_runner))
		return;
	noted.alias = 0;
	mock_set(mock, mock->code, layout->code_version, 40);
	id = id_in(mock, 1);
	first_reads = reads.made;
	assert_int_equal(id_in(mock, 1), id);
	assert_true(reads.made < first_reads);
	assert_int_equal(id_in(mock, 2), id);

	/* Each has made a function of its own there, with the next version. */
	mock_set(mock, mock->code, layout->code_version, 41);
	assert_int_not_equal(id_in(mock, 2), id);
	id = id_in(mock, 2);
	mock_write(mock, mock->name + str_head_size(layout), "k", 1);
	assert_int_not_equal(id_in(mock, 1), id);
}

TEST(forked_workers_share_an_id_for_what_they_share)
{
	on_every_layout(1, fork_it);
	assert_int_not_equal(noted.alias, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_are_whole_up_to_the_limit_and_cut_past_it),
		cmocka_unit_test(a_wild_pointer_or_another_type_leaves_no_frames),
		cmocka_unit_test(a_chain_ends_only_where_c_called_it_or_made_the_frame),
		cmocka_unit_test(a_thread_may_have_only_so_many_states),
		cmocka_unit_test(a_threads_second_state_does_not_hide_its_first),
		cmocka_unit_test(a_thread_without_an_id_is_read_if_it_is_alone_and_else_counted),
		cmocka_unit_test(another_threads_state_is_passed_over_and_a_loop_of_them_ends),
		cmocka_unit_test(a_long_search_saves_the_next_whether_or_not_it_finds_a_state),
		cmocka_unit_test(the_longest_of_several_lists_is_the_one_that_is_skipped),
		cmocka_unit_test(a_thread_that_had_no_state_is_found_once_it_has_one),
		cmocka_unit_test(a_threads_first_search_is_short_where_others_show_where_to_look),
		cmocka_unit_test(a_slot_that_was_not_found_is_looked_for_again),
		cmocka_unit_test(
			a_spent_budget_cuts_the_stack_and_a_search_goes_on_in_the_next_sample),
		cmocka_unit_test(code_at_a_reused_address_gets_a_new_id),
		cmocka_unit_test(forked_workers_share_an_id_for_what_they_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
