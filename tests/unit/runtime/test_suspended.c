/* A list as a reader fills it, through a message, to stacks in a profile. */
#include <stdio.h>
#include <string.h>

#include "runtime/suspended.h"
#include "unit/unit.h"

/* Each function is named by a letter, which is also its code's id. `?` is never described. */
static size_t add_stack(struct suspended_list *list, const char *marker, const char *functions,
			size_t waiter)
{
	autoarray python_frames frames = {};

	for (const char *name = functions; *name; name++) {
		struct code_record head = {.id = *name, .size[CODE_PART_NAME] = 1};
		autoarray struct message record = {};

		message_add(&record, head);
		message_add(&record, *name);
		if (*name != '?')
			message_add_array(&list->code, &record);
		array_push(&frames, (struct python_frame){.code = head.id});
	}
	assert_true(suspended_list_add(list, (struct suspended_stack){}, "", marker, &frames));
	if (waiter != NO_WAITER)
		suspended_list_link(list, waiter, list->stacks.count - 1);
	return list->stacks.count - 1;
}

/* Checks how the stack starts, from the root on, and returns its depth. */
static size_t check(const struct suspended_list *sent, size_t leaf, const char *start,
		    bool is_whole)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	cleanup(code_table_freep) struct code_table *code = code_table_new();
	cleanup(suspended_list_clear) struct suspended_list list = {};
	autoarray struct message message = {};
	autoarray frame_list frames = {};
	char text[64] = "";
	struct stack stack;
	stack_id id;

	suspended_list_give(sent, &message);
	list = suspended_list_take(message_cursor(&message));
	frames = suspended_list_frames(&list, code, profile);
	assert_int_equal(suspended_stack_build(&list, &frames, leaf, profile, &id), is_whole);
	stack = profile_stack(profile, id);
	for (size_t i = 0; i < stack.depth && strlen(text) < strlen(start); i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s",
			 profile_string(profile, profile_frame(profile, stack.frames[i])->name));
	assert_string_equal(text, start);
	return stack.depth;
}

TEST(a_stack_goes_below_those_that_wait_for_it)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	size_t root = add_stack(&list, "[root]", "ab", NO_WAITER);
	size_t other = add_stack(&list, "[other]", "x", NO_WAITER);
	size_t leaf = add_stack(&list, "[leaf]", "ca", root);

	assert_int_equal(check(&list, leaf, "[root]ab[leaf]ca", true), 6);
	assert_int_equal(check(&list, other, "[other]x", true), 2);
}

TEST(a_ring_stays_open_and_the_first_waiter_counts)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	size_t a = add_stack(&list, "[a]", "a", NO_WAITER);
	size_t b = add_stack(&list, "[b]", "b", a);
	size_t c = add_stack(&list, "[c]", "c", b);

	suspended_list_link(&list, c, a);
	suspended_list_link(&list, a, c);
	assert_int_equal(check(&list, c, "[a]a[b]b[c]c", true), 6);
	assert_false(list.stacks.items[c].is_waiting);
}

TEST(what_is_missing_is_marked)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	size_t frameless = add_stack(&list, "[frameless]", "", NO_WAITER);
	size_t cut = add_stack(&list, "[cut]", "a?b", NO_WAITER);

	list.stacks.items[cut].is_cut = true;
	assert_int_equal(check(&list, frameless, "[frameless][unknown]", true), 2);
	assert_int_equal(check(&list, cut, "[cut]a[unknown]b[unknown]", false), 5);
}

TEST(a_stack_that_reaches_2048_frames_is_truncated_at_its_root)
{
	cleanup(suspended_list_clear) struct suspended_list list = {};
	size_t leaf = NO_WAITER;

	for (int i = 0; i < 2000; i++)
		leaf = add_stack(&list, "[t]", "a", leaf);
	assert_int_equal(check(&list, 1022, "[t]a[t]a", true), 2046);
	assert_int_equal(check(&list, leaf, "[truncated]a[t]a", false), 2048);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stack_goes_below_those_that_wait_for_it),
		cmocka_unit_test(a_ring_stays_open_and_the_first_waiter_counts),
		cmocka_unit_test(what_is_missing_is_marked),
		cmocka_unit_test(a_stack_that_reaches_2048_frames_is_truncated_at_its_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
