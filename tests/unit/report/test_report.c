#include <errno.h>
#include <sys/stat.h>

#include "base/units.h"
#include "output/paths.h"
#include "output/read.h"
#include "report/diff.h"
#include "report/report.h"
#include "unit/scratch.h"
#include "unit/sketch.h"

#define START_NS (1700000000 * NS_PER_S)
#define MINUTE_NS (60 * NS_PER_S)

#define autosettings cleanup(report_settings_clear) struct report_settings

static void store(const char *path, const struct profile *profile)
{
	cleanup(fclosep) FILE *file = fopen(path, "we");

	assert_int_equal(pprof_format.write(profile, &FORMAT_OPTIONS_DEFAULT, file), 0);
}

static struct profile *minutes_new(uint64_t first, uint64_t count)
{
	struct profile *profile = sketch_new();

	profile_edit_info(profile)->start_ns = START_NS + first * MINUTE_NS;
	profile_edit_info(profile)->duration_ns = count * MINUTE_NS;
	return profile;
}

/* Fills the folder `in`. Minute N has 2^N samples of the parser, so a sum tells which were read. */
static void store_minutes(unsigned count)
{
	assert_int_equal(mkdir("in", 0700), 0);
	for (unsigned minute = 0; minute < count; minute++) {
		autoprofile struct profile *profile = minutes_new(minute, 1);
		autofree char *path = xasprintf("in/%02u.pb.gz", minute);

		sketch_add(profile, "web", 1 << minute, "p:main:a.py:1 p:parse:a.py:7");
		sketch_add(profile, "web", 1, "p:main:a.py:2 n:deflate:/lib/libz.so");
		store(path, profile);
	}
}

static struct report_settings settings_for(const char *input, const char *output)
{
	struct report_settings settings = {.shown.range = ALL_TIME, .base.range = ALL_TIME};

	array_push(&settings.shown.paths, input);
	array_push(&settings.outputs.paths, output);
	assert_int_equal(outputs_resolve(&settings.outputs), 0);
	return settings;
}

TEST(a_folder_is_added_up_with_each_profile_once)
{
	autosettings settings = settings_for("in", "out.folded");

	store_minutes(11);
	array_push(&settings.shown.paths, "in/03.pb.gz");
	assert_int_equal(report_run(&settings), 0);
	assert_file("out.folded", "main (a.py:1);parse (a.py:7) 2047\n"
				  "main (a.py:2);deflate (libz.so) 11\n");
}

TEST(a_range_takes_the_profiles_that_lie_mostly_in_it)
{
	autosettings settings = settings_for("in", "out.folded");

	store_minutes(6);
	settings.shown.range =
		(struct time_range){START_NS + 80 * NS_PER_S, START_NS + 260 * NS_PER_S};
	assert_int_equal(report_run(&settings), 0);
	assert_file("out.folded", "main (a.py:1);parse (a.py:7) 14\n"
				  "main (a.py:2);deflate (libz.so) 3\n");

	settings.shown.range = (struct time_range){START_NS + 6 * MINUTE_NS, UINT64_MAX};
	assert_int_equal(report_run(&settings), -ENOENT);
}

TEST(the_focus_sees_frames_that_the_filter_then_drops)
{
	autosettings settings = settings_for("in", "out.folded");

	store_minutes(2);
	array_push(&settings.filters.focus, "^defl");
	settings.filter.python_only = true;
	assert_int_equal(report_run(&settings), 0);
	assert_file("out.folded", "main (a.py:2) 2\n");
}

TEST(a_selection_keeps_the_samples_of_its_processes_and_units)
{
	static const char *const units[] = {"a.service", "b.service", "c.service"};
	autosettings settings = settings_for("in.pb.gz", "out.folded");
	autoprofile struct profile *profile = minutes_new(0, 1);
	frame_id frame = sketch_frame(profile, (char[]){"p:work:a.py:3"});
	struct sample sample = {.stack = profile_add_stack(profile, (struct stack){&frame, 1})};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		string_id unit = profile_add_string(profile, units[i]);

		sample.labels = profile_add_labels(profile, LABELS(NUMBER_LABEL(LABEL_PID, 100 + i),
								   TEXT_LABEL(LABEL_UNIT, unit)));
		sample.count = 1 << i;
		sample.weight = sample.count * profile_info(profile)->period;
		profile_add_sample(profile, &sample);
	}
	store("in.pb.gz", profile);

	array_push(&settings.selection.pids, 100);
	assert_null(selector_add_units(&settings.selection.selector, "c"));
	assert_int_equal(report_run(&settings), 0);
	assert_file("out.folded", "work (a.py:3) 5\n");
}

TEST(a_base_is_scaled_to_the_same_duration)
{
	autosettings settings = settings_for("in/01.pb.gz", "out.folded");
	autoprofile struct profile *base = minutes_new(10, 4);

	store_minutes(2);
	sketch_add(base, "web", 20, "p:main:a.py:1 p:parse:a.py:7");
	store("base.pb.gz", base);
	array_push(&settings.base.paths, "base.pb.gz");
	assert_int_equal(report_run(&settings), 0);
	assert_file("out.folded", "main (a.py);deflate (libz.so) 0 1\n"
				  "main (a.py);parse (a.py) 5 2\n");
}

static void store_deployment(const char *path, const char *root, unsigned minor)
{
	autoprofile struct profile *profile = minutes_new(0, 1);
	autofree char *program = xasprintf("p:main:%s/main.py p:get:%s/api/views.py", root, root);
	autofree char *module =
		xasprintf("n:scan:%s/lib/python3.%u/site-packages/fast/_scan.cpython-3%u.so", root,
			  minor, minor);
	autofree char *library = xasprintf("n:hash:%s/lib/libcrypto.so.%u", root, minor);
	autofree char *other = xasprintf("n:scan:%s/part%u/_scan.so", root, minor);

	sketch_add(profile, "web", 1, program);
	sketch_add(profile, "web", 2, module);
	sketch_add(profile, "web", 3, library);
	sketch_add(profile, "web", 4, other);
	store(path, profile);
}

TEST(libraries_match_across_versions_but_not_across_packages)
{
	autosettings settings = settings_for("new.pb.gz", "out.folded");

	store_deployment("old.pb.gz", "/srv/blue", 11);
	store_deployment("new.pb.gz", "/srv/green", 12);
	array_push(&settings.base.paths, "old.pb.gz");
	assert_int_equal(report_run(&settings), 0);
	assert_file("out.folded", "hash (libcrypto.so.12) 3 3\n"
				  "main (green/main.py);get (api/views.py) 1 1\n"
				  "scan (_scan.cpython-312.so) 2 2\n"
				  "scan (part11/_scan.so) 4 0\n"
				  "scan (part12/_scan.so) 0 4\n");
}

static struct profile *with_odd_paths(unsigned seed)
{
	static const char *const parts[] = {
		"/",
		"/",
		"/",
		".",
		"-",
		"1",
		"2",
		"v",
		"a",
		".so",
		"bin/",
		"lib/python3/",
		"site-packages/",
	};
	struct profile *profile = minutes_new(0, 1);

	for (int i = 0; i < 200; i++) {
		autofree char *frames = xstrdup("p:main:<string>");

		for (int depth = 0; depth < 3; depth++) {
			free(TAKE(frames, xasprintf("%s %c:f%d:", frames, "ppn"[depth], i % 3)));
			for (int left = rand_r(&seed) % 7; left > 0; left--)
				free(TAKE(frames,
					  xasprintf("%s%s", frames,
						    parts[rand_r(&seed) % ARRAY_SIZE(parts)])));
		}
		sketch_add(profile, "web", 1, frames);
	}
	return profile;
}

TEST(any_paths_keep_their_totals_and_equal_themselves)
{
	for (unsigned seed = 0; seed < 20; seed++) {
		autoprofile struct profile *now = with_odd_paths(seed);
		autoprofile struct profile *base = with_odd_paths(seed / 2 * 2);
		autoprofile struct profile *diff = NULL;
		cleanup(paths_clear) struct paths paths = {};
		size_t changed = 0;

		assert_int_equal(profile_diff((struct diff_side){.profile = now},
					      (struct diff_side){.profile = base}, NOT_COMPARED,
					      &diff),
				 0);
		assert_int_equal(profile_total_weight(diff), profile_total_weight(now));
		assert_int_equal(profile_total_base(diff), profile_total_weight(base));
		paths = paths_of(diff, &(struct grouping){});
		array_each(path, &paths.all)
			changed += path->base != path->weight;
		assert_int_equal(changed > 0, seed % 2);
	}
}

TEST(a_damaged_file_is_counted_in_a_folder_and_refused_if_it_is_named)
{
	autosettings settings = settings_for("in", "out.pb.gz");
	autoprofile struct profile *sum = NULL;
	autofree char *why = NULL;

	store_minutes(7);
	assert_int_equal(truncate("in/02.pb.gz", 30), 0);
	assert_int_equal(report_run(&settings), 0);
	assert_int_equal(profile_read("out.pb.gz", NULL, &sum, &why), 0);
	assert_int_equal(profile_total_count(sum), 127 - 4 + 6);
	assert_int_equal(profile_info(sum)->losses[LOSS_PROFILE_SKIPPED], 1);

	/* It comes first, so the others are being read when it fails. */
	assert_int_equal(unlink("out.pb.gz"), 0);
	settings.shown.paths.items[0] = "in/02.pb.gz";
	array_push(&settings.shown.paths, "in");
	assert_true(report_run(&settings) < 0);
	assert_int_equal(access("out.pb.gz", F_OK), -1);
}

TEST(different_measures_are_neither_added_nor_compared)
{
	autosettings settings = settings_for("in", "out.folded");
	autoprofile struct profile *wall = minutes_new(1, 1);

	store_minutes(1);
	profile_edit_info(wall)->measure = measure_of("wall", UNIT_NANOSECONDS);
	sketch_add(wall, "web", 1, "p:main:a.py:1");
	store("wall.pb.gz", wall);

	array_push(&settings.base.paths, "wall.pb.gz");
	assert_int_equal(report_run(&settings), -EMEDIUMTYPE);
	settings.base.paths.count = 0;
	array_push(&settings.shown.paths, "wall.pb.gz");
	assert_int_equal(report_run(&settings), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_scratch(a_folder_is_added_up_with_each_profile_once),
		test_in_scratch(a_range_takes_the_profiles_that_lie_mostly_in_it),
		test_in_scratch(the_focus_sees_frames_that_the_filter_then_drops),
		test_in_scratch(a_selection_keeps_the_samples_of_its_processes_and_units),
		test_in_scratch(a_base_is_scaled_to_the_same_duration),
		test_in_scratch(libraries_match_across_versions_but_not_across_packages),
		cmocka_unit_test(any_paths_keep_their_totals_and_equal_themselves),
		test_in_scratch(a_damaged_file_is_counted_in_a_folder_and_refused_if_it_is_named),
		test_in_scratch(different_measures_are_neither_added_nor_compared),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
