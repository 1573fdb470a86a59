/* The corners of each format. The end-to-end tests compare whole tables with the interpreter's. */
#include "runtime/cpython/operations.h"
#include "unit/unit.h"

#define DECODE(format, whole, ...) \
	decode(format, cursor_of((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})), whole)

static struct line_table decode(enum cpython_line_format format, struct cursor bytes, bool whole)
{
	struct line_table table = {.first_line = 10};

	cpython_runtime.decode_lines(&table, format, bytes, whole);
	return table;
}

TEST(a_step_above_127_goes_forward_in_2_7_and_back_in_3_6)
{
	autoarray struct line_table old = DECODE(CPYTHON_LINES_UNSIGNED, true, 0, 1, 6, 255);
	autoarray struct line_table new = DECODE(CPYTHON_LINES_SIGNED, true, 0, 1, 6, 255);

	assert_int_equal(line_table_lookup(&old, -1), 10);
	assert_int_equal(line_table_lookup(&old, 5), 11);
	assert_int_equal(line_table_lookup(&old, 6), 266);
	assert_int_equal(line_table_lookup(&new, 6), 10);
}

TEST(past_a_table_that_was_cut_there_is_no_line)
{
	autoarray struct line_table table = DECODE(CPYTHON_LINES_SIGNED, false, 4, 1, 4, 1);

	assert_int_equal(line_table_lookup(&table, 7), 11);
	assert_int_equal(line_table_lookup(&table, 8), 0);
}

TEST(code_without_a_line_counts_to_the_line_before)
{
	autoarray struct line_table table =
		DECODE(CPYTHON_LINES_RANGES, true, 0, 127, 4, 3, 2, 128, 2, 1);

	assert_int_equal(line_table_lookup(&table, 0), 140);
	assert_int_equal(line_table_lookup(&table, 4), 140);
	assert_int_equal(line_table_lookup(&table, 6), 141);
	assert_int_equal(line_table_lookup(&table, 8), 0);
}

TEST(every_kind_of_location)
{
	autoarray struct line_table table =
		DECODE(CPYTHON_LINES_LOCATIONS, true, 0x80, 0x00, /* short */
		       0xe1, 4, 9,				  /* two lines on, for two units */
		       0xe8, 0x48, 0x03,			  /* no columns: +100 */
		       0xf0, 0x07, 0, 1, 2,			  /* long: -3 */
		       0xf8);					  /* none */
	const uint32_t lines[] = {10, 12, 12, 112, 109, 109, 0};

	for (int unit = 0; unit < (int)ARRAY_SIZE(lines); unit++)
		assert_int_equal(line_table_lookup(&table, 2 * unit), lines[unit]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_step_above_127_goes_forward_in_2_7_and_back_in_3_6),
		cmocka_unit_test(past_a_table_that_was_cut_there_is_no_line),
		cmocka_unit_test(code_without_a_line_counts_to_the_line_before),
		cmocka_unit_test(every_kind_of_location),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
