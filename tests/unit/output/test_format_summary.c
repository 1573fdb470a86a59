#include "output/summary.h"
#include "unit/sketch.h"

static char *summary_of(const struct profile *profile)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	summary_write(profile, &FORMAT_OPTIONS_DEFAULT, out);
	assert_int_equal(fclose(out), 0);
	return text;
}

static void assert_summary(const struct profile *profile, const char *expected)
{
	autofree char *text = summary_of(profile);

	assert_string_equal(text, expected);
}

TEST(native_time_is_charged_to_its_python_caller)
{
	autoprofile struct profile *profile = sketch_new();

	sketch_add(profile, "app", 30, "p:main:m.py:1 p:dot:m.py:5 n:dgemm:/blas.so");
	sketch_add(profile, "app", 15, "p:main:m.py:1 p:dot:m.py:6 k:fault");
	sketch_add(profile, "app", 15, "p:main:m.py:1 p:dot:m.py:7");
	sketch_add(profile, "app", 25, "p:main:m.py:1 n:qsort:/c.so p:key:m.py:9");
	sketch_add(profile, "nginx", 10, "n:send:/c.so");
	sketch_add(profile, "nginx", 5, "");
	assert_summary(
		profile,
		"   Self           Total         Native  Function (native time charged to its Python caller)\n"
		"  60.0% 0.60 s    60.0% 0.60 s     75%  dot (m.py)\n"
		"  25.0% 0.25 s    25.0% 0.25 s          key (m.py)\n"
		"  10.0% 0.10 s    10.0% 0.10 s          send (c.so)\n"
		"   5.0% 0.05 s     5.0% 0.05 s          [unknown]\n"
		"   0.0% 0.00 s    85.0% 0.85 s          main (m.py)\n"
		"\n"
		"Coverage: 1.00 s in the profile; nothing lost.\n");
}

TEST(only_ten_functions_are_listed)
{
	autoprofile struct profile *profile = sketch_new();
	autofree char *text = NULL;

	for (int i = 10; i <= 20; i++) {
		autofree char *frame = xasprintf("p:f%d", i);

		sketch_add(profile, "app", i, frame);
	}
	text = summary_of(profile);
	assert_non_null(strstr(text, "f11\n\n"));
	assert_null(strstr(text, "f10"));
}

TEST(coverage_names_each_loss)
{
	autoprofile struct profile *profile = sketch_new();
	struct profile_info *info = profile_edit_info(profile);
	autofree char *whole = NULL, *partial = NULL;

	sketch_add(profile, "app", 998, "p:f");
	info->accounted_ns = 10010000000;
	whole = summary_coverage(profile);
	assert_string_equal(
		whole,
		"Coverage: 9.98 s in the profile, 10.01 s accounted by the kernel (99.7%); nothing lost.");

	info->losses[LOSS_RING_FULL] = info->losses[LOSS_TASK_LIST] = 1;
	info->losses[LOSS_NATIVE_RULES] = 12;
	partial = summary_coverage(profile);
	assert_string_equal(strchr(partial, ';'),
			    "; lost or partial: 1 sample dropped because brood fell behind, "
			    "1 list of asyncio tasks that was too long, changing or stuck, "
			    "12 native stacks that end in code without unwind rules.");
}

static void add_in_phase(struct profile *profile, const char *phase, uint64_t count)
{
	labels_id labels = profile_add_labels(
		profile, LABELS(TEXT_LABEL(LABEL_PHASE, profile_add_string(profile, phase))));

	profile_add_sample(profile,
			   &(struct sample){.labels = labels,
					    .count = count,
					    .weight = count * profile_info(profile)->period});
}

TEST(phases_are_shares_of_the_samples_that_have_one)
{
	autoprofile struct profile *profile = sketch_new();
	autofree char *usual = NULL, *all = NULL;

	sketch_add(profile, "nginx", 100, "n:send:/c.so");
	add_in_phase(profile, "another tool's", 100);
	add_in_phase(profile, "compiled", 75);
	add_in_phase(profile, "jit", 25);
	usual = summary_caption(profile, "|");
	assert_string_equal(usual, "Phases: of 1.00 s, 75.0% compiled, 0.0% interpreted, "
				   "25.0% warm-up [jit], 0.0% collecting [gc].|"
				   "Coverage: 3.00 s in the profile; nothing lost.");

	add_in_phase(profile, "interpreted", 10);
	add_in_phase(profile, "gc", 20);
	add_in_phase(profile, "native", 30);
	add_in_phase(profile, "unknown", 40);
	all = summary_caption(profile, "|");
	assert_string_equal(all, "Phases: of 2.00 s, 37.5% compiled, 5.0% interpreted, "
				 "12.5% warm-up [jit], 10.0% collecting [gc], "
				 "15.0% in C without the GIL, 20.0% unknown.|"
				 "Coverage: 4.00 s in the profile; nothing lost.");
}

TEST(an_empty_profile_says_so)
{
	autoprofile struct profile *profile = sketch_new();

	assert_summary(profile, "The profile has no samples.\n\n"
				"Coverage: 0.00 s in the profile; nothing lost.\n");
}

TEST(events_are_not_seconds)
{
	autoprofile struct profile *profile = profile_new(&(struct profile_info){
		.measure = measure_of("page-faults", "count"), .period = 100, .accounted_ns = 1});

	sketch_add(profile, "app", 7, "p:f");
	assert_summary(
		profile,
		"   Self        Total      Function (native time charged to its Python caller)\n"
		" 100.0% 700   100.0% 700  f\n"
		"\n"
		"Coverage: 700 page-faults in the profile; nothing lost.\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(native_time_is_charged_to_its_python_caller),
		cmocka_unit_test(only_ten_functions_are_listed),
		cmocka_unit_test(coverage_names_each_loss),
		cmocka_unit_test(phases_are_shares_of_the_samples_that_have_one),
		cmocka_unit_test(an_empty_profile_says_so),
		cmocka_unit_test(events_are_not_seconds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
