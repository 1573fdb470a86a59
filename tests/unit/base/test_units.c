#include <errno.h>

#include "base/alloc.h"
#include "base/units.h"
#include "unit/unit.h"

TEST(durations_in_every_form)
{
	static const struct {
		const char *text;
		uint64_t ms;
	} cases[] = {
		{"30", 30000},
		{"30s", 30000},
		{"1.5m", 90000},
		{"2h", 7200000},
		{"500ms", 500},
		{"7d", 604800000},
		{".25", 250},
		{"10 S", 10000},
		{"0", 0},
		{"1h30m", 5400000},
		{"1m 30s", 90000},
		{"10min", 600000},
		{"10 MINS", 600000},
		{"2w", 1209600000},
		{"1.5 hours", 5400000},
		{"1 hour and 2 secs", 3602000},
		{"1 day, 1hr", 90000000},
		{"1s5ms", 1005},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t ns = 1;

		assert_int_equal(parse_duration(cases[i].text, &ns), 0);
		assert_int_equal(ns, cases[i].ms * NS_PER_MS);
	}
}

TEST(bad_durations_are_refused)
{
	static const char *const cases[] = {"",	     "s",   "-1",   "1e3", "0x10",   "inf",
					    "1.2.3", ".",   "1,5s", "5x",  "1h30",   "30s1m",
					    "1m1m",  "1hs", "1mo",  "1m,", "1m and", "1 2"};
	uint64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(parse_duration(cases[i], &ns), -EINVAL);
	assert_int_equal(parse_duration("99999999999999999999h", &ns), -ERANGE);
}

TEST(numbers_are_digits_in_range)
{
	uint64_t number = 0;

	assert_int_equal(parse_number("099", 1, 99, &number), 0);
	assert_int_equal(number, 99);
	assert_int_equal(parse_number("100", 1, 99, &number), -ERANGE);
	assert_int_equal(parse_number("0", 1, 99, &number), -ERANGE);
	assert_int_equal(parse_number("99999999999999999999", 0, UINT64_MAX, &number), -ERANGE);
	assert_int_equal(parse_number("-1", 0, UINT64_MAX, &number), -EINVAL);
	assert_int_equal(parse_number("", 0, 9, &number), -EINVAL);
}

TEST(counts_may_have_a_prefix_and_their_unit)
{
	static const struct {
		const char *text;
		uint64_t number;
	} cases[] = {
		{"099", 99},	{"99hz", 99},	   {"99 Hz", 99},
		{"1.1k", 1100}, {"10 kHz", 10000}, {"2M", 2000000},
	};
	static const char *const wrong[] = {"",	     "k",  "-1",  "1.5", "1.000",
					    "1,000", "1m", "1e3", "9s"};
	uint64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(parse_count(cases[i].text, "Hz", &number), 0);
		assert_int_equal(number, cases[i].number);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_int_equal(parse_count(wrong[i], "Hz", &number), -EINVAL);
	assert_int_equal(parse_count("99999999999999999999", "", &number), -ERANGE);
}

TEST(timestamps_are_utc)
{
	char text[TIMESTAMP_SIZE];

	format_timestamp(1798175400 * NS_PER_S + 999 * NS_PER_MS, text);
	assert_string_equal(text, "20261225T051000Z");
}

TEST(sizes_in_every_form)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} cases[] = {
		{"4096", 4096},	      {"10B", 10},
		{"500k", 512000},     {"1.5G", 3UL << 29},
		{"20 MiB", MIB(20)},  {"1TB", 1UL << 40},
		{"2 mb", MIB(2)},     {"1Gi", MIB(1024)},
		{"2000 bytes", 2000}, {"2 gigabytes", MIB(2048)},
	};
	static const char *const wrong[] = {"",	     "G",  "-1G", "1e3", "1,5G",
					    "1Gb/s", "1X", "1iB", "1G2M"};
	uint64_t bytes;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(parse_size(cases[i].text, &bytes), 0);
		assert_int_equal(bytes, cases[i].bytes);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_int_equal(parse_size(wrong[i], &bytes), -EINVAL);
	assert_int_equal(parse_size("99999999T", &bytes), -ERANGE);
}

TEST(amounts_are_described_exactly)
{
	static const char *const times[][2] = {
		{"30", "30 seconds"},
		{"1.5h", "90 minutes"},
		{"24h", "1 day"},
		{"1.5", "1500 milliseconds"},
		{".5ms", "0.5 milliseconds"},
		{"36500d", "36500 days"},
		{"2w", "14 days"},
	};
	static const char *const sizes[][2] = {
		{"2000", "2000 bytes"}, {"0", "0 bytes"},      {"1.5G", "1536 MiB"},
		{"1GB", "1 GiB"},	{"2048T", "2048 TiB"},
	};
	uint64_t amount;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		autofree char *words = NULL;

		assert_int_equal(parse_duration(times[i][0], &amount), 0);
		words = describe_duration(amount);
		assert_string_equal(words, times[i][1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		autofree char *words = NULL;

		assert_int_equal(parse_size(sizes[i][0], &amount), 0);
		words = describe_size(amount);
		assert_string_equal(words, sizes[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_in_every_form),
		cmocka_unit_test(bad_durations_are_refused),
		cmocka_unit_test(sizes_in_every_form),
		cmocka_unit_test(amounts_are_described_exactly),
		cmocka_unit_test(numbers_are_digits_in_range),
		cmocka_unit_test(counts_may_have_a_prefix_and_their_unit),
		cmocka_unit_test(timestamps_are_utc),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
