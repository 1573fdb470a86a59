#include "python/code.h"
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(after_a_trim_code_lasts_one_more_profile_unless_it_is_sent_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
