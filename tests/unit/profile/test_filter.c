#include "profile/filter.h"
#include "unit/sketch.h"

static void assert_filtered(struct frame_filter filter, const char *expected)
{
	autoprofile struct profile *profile = sketch_new(), *filtered = NULL;

	profile_edit_info(profile)->losses[LOSS_RING_FULL] = 5;
	sketch_add(profile, "", 1, "p:[truncated] p:f:x.py:1 i:call:/bin/python");
	sketch_add(profile, "", 2, "p:[truncated] p:f:x.py:2 n:ffi:/lib/libffi.so");
	sketch_add(profile, "", 4, "m:[unknown] n:read:/opt/libc.so k:sys");
	filtered = profile_filter(profile, &filter);

	assert_folded(filtered, expected);
	assert_int_equal(profile_total_weight(filtered), profile_total_weight(profile));
	assert_int_equal(profile_info(filtered)->losses[LOSS_RING_FULL], 5);
}

TEST(interpreter_frames_are_kept_only_on_request)
{
	assert_filtered((struct frame_filter){}, "[truncated];f (x.py:1) 1\n"
						 "[truncated];f (x.py:2);ffi (libffi.so) 2\n"
						 "[unknown];read (libc.so);sys_[k] 4\n");
	assert_filtered((struct frame_filter){.interpreter_frames = true},
			"[truncated];f (x.py:1);call (python) 1\n"
			"[truncated];f (x.py:2);ffi (libffi.so) 2\n"
			"[unknown];read (libc.so);sys_[k] 4\n");
}

TEST(python_only_keeps_the_totals)
{
	assert_filtered((struct frame_filter){.python_only = true, .interpreter_frames = true},
			"[native] 4\n[truncated];f (x.py:1) 1\n[truncated];f (x.py:2) 2\n");
}

TEST(no_lines_merges_by_function)
{
	assert_filtered((struct frame_filter){.python_only = true, .no_lines = true},
			"[native] 4\n[truncated];f (x.py) 3\n");
}

static struct frame_filter hiding(const char **patterns, size_t count)
{
	return (struct frame_filter){.no_lines = true,
				     .hidden_libraries = {patterns, count, count}};
}

TEST(libraries_are_hidden_by_base_name_or_path)
{
	assert_filtered(hiding((const char *[]){"libffi*", "opt*"}, 2),
			"[truncated];f (x.py) 3\n[unknown];read (libc.so);sys_[k] 4\n");
	assert_filtered(hiding((const char *[]){"/opt/*"}, 1),
			"[truncated];f (x.py) 1\n"
			"[truncated];f (x.py);ffi (libffi.so) 2\n"
			"[unknown];sys_[k] 4\n");
}

TEST(hiding_every_library_leaves_the_other_frames)
{
	assert_filtered(hiding((const char *[]){"*"}, 1),
			"[truncated];f (x.py) 3\n[unknown];sys_[k] 4\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(interpreter_frames_are_kept_only_on_request),
		cmocka_unit_test(python_only_keeps_the_totals),
		cmocka_unit_test(no_lines_merges_by_function),
		cmocka_unit_test(libraries_are_hidden_by_base_name_or_path),
		cmocka_unit_test(hiding_every_library_leaves_the_other_frames),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
