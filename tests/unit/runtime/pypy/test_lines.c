/* The corners of each format. The end-to-end tests compare lines with the interpreter's. */
#include "runtime/pypy/operations.h"
#include "unit/unit.h"

#define DECODE(format, ...) \
	decode(format, cursor_of((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})))

static struct line_table decode(enum pypy_line_format format, struct cursor bytes)
{
	struct line_table table = {.first_line = 10};

	pypy_runtime.decode_lines(&table, format, bytes, true);
	return table;
}

TEST(every_kind_of_position)
{
	autoarray struct line_table table =
		DECODE(PYPY_LINES_POSITIONS, 1, 0, /* without columns */
		       3, 5, 0x89, 0,		   /* with columns, which are no varints */
		       0,			   /* without a line */
		       0xad, 0x02, 1, 1, 0,	   /* 300 lines on */
		       2, 0);			   /* and back */
	const uint32_t lines[] = {10, 12, 12, 310, 11, 0};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_int_equal(line_table_lookup(&table, 2 * i), lines[i]);
}

TEST(half_a_position_has_no_line)
{
	autoarray struct line_table table = DECODE(PYPY_LINES_POSITIONS, 1, 0, 3, 5, 9);

	assert_int_equal(line_table_lookup(&table, 0), 10);
	assert_int_equal(line_table_lookup(&table, 2), 0);
}

TEST(a_step_above_127_goes_forward_in_2_7_and_back_in_3_9)
{
	autoarray struct line_table old = DECODE(PYPY_LINES_UNSIGNED, 0, 1, 6, 255);
	autoarray struct line_table new = DECODE(PYPY_LINES_SIGNED, 0, 1, 6, 255);

	assert_int_equal(line_table_lookup(&old, 6), 266);
	assert_int_equal(line_table_lookup(&new, 6), 10);
}

TEST(an_unknown_instruction_or_format_has_no_line)
{
	autoarray struct line_table endless = DECODE(PYPY_LINES_SIGNED, 0, 1);
	autoarray struct line_table unknown = DECODE(PYPY_LINES_NONE, 0, 1);

	assert_int_equal(line_table_lookup(&endless, 9000), 11);
	assert_int_equal(line_table_lookup(&endless, NO_INSTRUCTION), 0);
	assert_int_equal(line_table_lookup(&unknown, 0), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_position),
		cmocka_unit_test(half_a_position_has_no_line),
		cmocka_unit_test(a_step_above_127_goes_forward_in_2_7_and_back_in_3_9),
		cmocka_unit_test(an_unknown_instruction_or_format_has_no_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
