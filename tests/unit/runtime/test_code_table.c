#include <stdio.h>
#include <string.h>

#include "runtime/code.h"
#include "unit/unit.h"

static void add(struct code_table *table, uint64_t id)
{
	struct code_record record = {.type = RECORD_CODE, .id = id};

	assert_true(code_table_add(table, cursor_of(&record, sizeof(record))));
}

/* Starts the next profile, and looks for that code in it. */
static bool next_profile_has(struct code_table *table, uint64_t id)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	frame_id frame;

	code_table_next_profile(table);
	return code_table_frame(table, &(struct python_frame){.code = id}, profile, &frame);
}

TEST(after_a_trim_code_lasts_one_more_profile_unless_it_is_sent_again)
{
	cleanup(code_table_freep) struct code_table *table = code_table_new();

	for (uint64_t id = 1; !code_table_trim(table); id++)
		add(table, id);
	add(table, 2);

	assert_true(next_profile_has(table, 1));
	assert_false(next_profile_has(table, 1));
	assert_true(next_profile_has(table, 2));
}

/* Adds a function with a name of `name_size` bytes and a file's name, and gives its frame. */
static frame_id frame_of(struct code_table *table, struct profile *profile, uint64_t id,
			 const char *text, uint32_t name_size, int32_t first_line)
{
	struct {
		struct code_record head;
		char text[16];
	} record = {{.type = RECORD_CODE, .id = id, .first_line = first_line}, ""};
	frame_id frame;

	record.head.size[CODE_PART_NAME] = name_size;
	record.head.size[CODE_PART_FILE] = strlen(text) - name_size;
	snprintf(record.text, sizeof(record.text), "%s", text);
	assert_true(code_table_add(table, cursor_of(&record, sizeof(record))));
	assert_true(code_table_frame(table, &(struct python_frame){.code = id}, profile, &frame));
	return frame;
}

TEST(only_code_that_is_alike_in_everything_is_shared)
{
	cleanup(profile_freep) struct profile *profile = profile_new(&(struct profile_info){});
	cleanup(code_table_freep) struct code_table *table = code_table_new();
	frame_id frame = frame_of(table, profile, 1, "payshop.py", 3, 7);

	assert_int_equal(frame_of(table, profile, 2, "payshop.py", 3, 7), frame);
	assert_int_not_equal(frame_of(table, profile, 3, "payshop.py", 3, 8), frame);
	assert_int_not_equal(frame_of(table, profile, 4, "payshop.py", 4, 7), frame);
	assert_int_not_equal(frame_of(table, profile, 5, "payshop.px", 3, 7), frame);
	assert_int_not_equal(frame_of(table, profile, 6, "sayshop.py", 3, 7), frame);
}

TEST(the_same_code_in_many_workers_takes_its_room_once)
{
	cleanup(code_table_freep) struct code_table *table = code_table_new();
	struct {
		struct code_record head;
		char name[MAX_TEXT_BYTES];
	} record = {.head = {.type = RECORD_CODE, .size[CODE_PART_NAME] = MAX_TEXT_BYTES}};

	memset(record.name, 'f', sizeof(record.name));
	for (record.head.id = 1; record.head.id <= 1000; record.head.id++)
		assert_true(code_table_add(table, cursor_of(&record, sizeof(record))));

	assert_true(code_table_has(table, 1000));
	assert_false(code_table_trim(table));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(after_a_trim_code_lasts_one_more_profile_unless_it_is_sent_again),
		cmocka_unit_test(only_code_that_is_alike_in_everything_is_shared),
		cmocka_unit_test(the_same_code_in_many_workers_takes_its_room_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
