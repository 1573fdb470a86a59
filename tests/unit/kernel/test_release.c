#include <stdio.h>

#include "base/array.h"
#include "kernel/release.h"
#include "unit/unit.h"

#define SMP "#1 SMP PREEMPT_DYNAMIC "

static const struct kernel {
	const char *name, *build, *signature, *release;
	bool can_deadlock;
} kernels[] = {
	{"6.1.0-9-amd64", SMP "Debian 6.1.27-1 (2023-05-08)", "", "6.1.27", true},
	{"6.1.0-10-amd64", SMP "Debian 6.1.37-1 (2023-07-03)", "", "6.1.37", false},
	{"6.1.0-59-amd64", SMP "Debian 6.1.195-1 (2026-12-16)", "", "6.1.195", false},
	{"6.1.0-0.deb11.7-amd64", SMP "Debian 6.1.20-2~bpo11+1 (2023-04-23)", "", "6.1.20", true},
	{"6.3.0-1-amd64", SMP "Debian 6.3.7-1 (2023-06-12)", "", "6.3.7", true},
	{"6.3.0-2-amd64", SMP "Debian 6.3.11-1 (2023-07-01)", "", "6.3.11", false},
	{"6.12.122+deb12-amd64", SMP "Debian 6.12.122-1~deb12u1 (2026-12-17)", "", "6.12.122",
	 false},
	{"6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1 (2023-11-24)", "", "6.1.63",
	 false},
	{"6.1.0-1015-oem", "#15-Ubuntu SMP PREEMPT_DYNAMIC Fri Jun 16 09:51:49 UTC 2023",
	 "Ubuntu 6.1.0-1015.15-oem 6.1.29\n", "6.1.29", true},
	{"6.2.0-36-generic", "#37~22.04.1-Ubuntu SMP PREEMPT_DYNAMIC Mon Oct  9 15:34:04 UTC 2",
	 "Ubuntu 6.2.0-36.37~22.04.1-generic 6.2.16\n", "6.2.16", true},
	{"6.8.0-45-generic", "#45-Ubuntu SMP PREEMPT_DYNAMIC Fri Aug 30 12:02:04 UTC 2024",
	 "Ubuntu 6.8.0-45.45-generic 6.8.12\n", "6.8.12", false},
	{"6.1.25-37.47.amzn2023.x86_64", SMP, "", "6.1.25", true},
	{"6.1.21.2-microsoft-standard-WSL2+", SMP, "", "6.1.21", true},
	{"6.1.58+", SMP, "", "6.1.58", false},
	{"6.3.8-200.fc38.x86_64", SMP, "", "6.3.8", true},
	{"6.4.0-150600.21-default", SMP, "", "6.4.0", false},
	{"5.14.0-427.13.1.el9_4.x86_64", SMP, "", "5.14.0", false},
	{"7.3-amd64", SMP "Debian 7.3~rc7-1~exp1", "", "7.3.0", false},
};

TEST(distributions_kernels)
{
	for (const struct kernel *k = kernels; k < kernels + ARRAY_SIZE(kernels); k++) {
		struct release release = release_parse(k->name, k->build, k->signature);
		char text[48];

		snprintf(text, sizeof(text), "%u.%u.%u", release.major, release.minor,
			 release.patch);
		assert_string_equal(text, k->release);
		if (release_can_deadlock(release) != k->can_deadlock)
			fail_msg("%s is misjudged", k->name);
	}
}

static bool can_deadlock(const char *name)
{
	return release_can_deadlock(release_parse(name, "", ""));
}

TEST(the_ends_of_the_ranges)
{
	assert_false(can_deadlock("5.18.19"));
	assert_true(can_deadlock("5.19.0"));
	assert_true(can_deadlock("6.0.19"));
	assert_true(can_deadlock("6.1.35"));
	assert_false(can_deadlock("6.1.36"));
	assert_false(can_deadlock("6.1.256"));
	assert_true(can_deadlock("6.2.0"));
	assert_true(can_deadlock("6.3.9"));
	assert_false(can_deadlock("6.3.10"));
	assert_false(can_deadlock("6.4.0"));
	assert_false(can_deadlock(""));
}

TEST(numbers_of_another_series_say_nothing)
{
	struct release release = release_parse("6.1.0-custom", "#1 SMP 16.1.50 6.12.50 6.1.", "");

	assert_int_equal(release.patch, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(distributions_kernels),
		cmocka_unit_test(the_ends_of_the_ranges),
		cmocka_unit_test(numbers_of_another_series_say_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
