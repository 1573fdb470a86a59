#include <errno.h>

#include "base/alloc.h"
#include "base/units.h"
#include "report/time_range.h"
#include "unit/unit.h"

#define MINUTE 60L
#define HOUR 3600L
#define DAY 86400L

/* Clocks went back the day before, which thus had 25 hours. */
#define ZONE "CET-1CEST,M3.5.0,M10.5.0/3"
#define MIDNIGHT 1792969200L /* 2026-10-26, in that zone */
#define NOW (MIDNIGHT + 15 * HOUR)

static int parse(const char *since, const char *until, struct time_range *range)
{
	return time_range_parse(since, until, NOW * NS_PER_S, range);
}

TEST(moments_in_every_form)
{
	static const struct {
		const char *text;
		int64_t second;
	} cases[] = {
		{"Now", NOW},
		{"30", NOW - 30},
		{"6M", NOW - 6 * MINUTE},
		{"10m ago", NOW - 10 * MINUTE},
		{" 10\u00a0Minutes  AGO\r\n", NOW - 10 * MINUTE},
		{"1 hour and 30 minutes ago", NOW - 90 * MINUTE},
		{"-1h30m", NOW - 90 * MINUTE},
		{"now-2w", NOW - 14 * DAY},
		{"today", MIDNIGHT},
		{"Yesterday", MIDNIGHT - 25 * HOUR},
		{"yesterday 14:05", MIDNIGHT - 10 * HOUR + 5 * MINUTE},
		{"yesterday at 2pm", MIDNIGHT - 10 * HOUR},
		{"today 16:00", NOW + HOUR},
		{"16:00", MIDNIGHT - 8 * HOUR},
		{"2:05 PM", MIDNIGHT + 14 * HOUR + 5 * MINUTE},
		{"12am", MIDNIGHT},
		{"2026/10/26 1:00", MIDNIGHT + HOUR},
		{"2026-10-26t01:00z", MIDNIGHT + 2 * HOUR},
		{"2026-10-26 01:00:00 utc", MIDNIGHT + 2 * HOUR},
		{"20261026T1205", MIDNIGHT + 12 * HOUR + 5 * MINUTE},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct time_range range;

		assert_int_equal(parse(cases[i].text, NULL, &range), 0);
		assert_int_equal(range.since, cases[i].second * NS_PER_S);
	}
}

TEST(what_is_no_moment_is_refused)
{
	static const char *const cases[] = {
		"",	"ago",	      "10m ago ago", "today 5", "yesterdays", "14:05 pm",
		"13pm", "01/02/2026", "1798175400",  "now+1h",	"1h30",	      "10m agony",
	};
	struct time_range range;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(parse(cases[i], NULL, &range), -EINVAL);
	assert_int_equal(parse("yesterday", "yesterday", &range), -ERANGE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(moments_in_every_form),
		cmocka_unit_test(what_is_no_moment_is_refused),
	};

	setenv("TZ", ZONE, true);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
