#include <errno.h>

#include "cli/topics.h"
#include "output/display.h"
#include "unit/sketch.h"

TEST(formats_are_found_by_ending_and_name)
{
	static const char *const cases[][2] = {
		{"a.pb.gz", "pprof"},	   {"a.folded", "folded"},  {"a.col", "folded"},
		{"a.html", "html"},	   {"b.html/a.svg", "svg"}, {"a.txt", "text"},
		{"a.trace.json", "trace"},
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_non_null(format_for_path(cases[i][0]));
		assert_ptr_equal(format_for_path(cases[i][0]), format_find(cases[i][1]));
	}
	assert_null(format_for_path("a.gz"));
	assert_null(format_for_path("html"));
	assert_null(format_find("png"));
}

TEST(the_help_of_record_lists_every_format)
{
	format_each(format) {
		assert_non_null(strstr(record_output_options[0].help, format->endings[0]));
		assert_non_null(strstr(record_output_options[1].help, format->name));
	}
}

TEST(groups_are_parsed_in_order)
{
	struct grouping grouping;

	assert_int_equal(
		grouping_parse("state,task,thread,pid,process,unit,container,phase", &grouping), 0);
	assert_int_equal(grouping.count, 8);
	assert_string_equal(grouping.keys[0], "state");
	assert_string_equal(grouping.keys[6], "container");
	assert_int_equal(grouping_parse("none", &grouping), 0);
	assert_int_equal(grouping.count, 0);
}

TEST(bad_groups_change_nothing)
{
	static const char *const cases[] = {"", "pid,", ",pid", "pid,pid", "pid,none", "a;b"};
	struct grouping grouping = FORMAT_OPTIONS_DEFAULT.groups;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(grouping_parse(cases[i], &grouping), -EINVAL);
	assert_int_equal(grouping.count, 1);
	assert_string_equal(grouping.keys[0], "process");
}

TEST(paths_are_shortened)
{
	static const char *const cases[][2] = {
		{"/v/lib/python3.12/site-packages/flask/json/tag.py", "flask/json/tag.py"},
		{"/usr/lib/python3/dist-packages/six.py", "six.py"},
		{"/usr/lib/python3.11/xml/dom/minidom.py", "xml/dom/minidom.py"},
		{"/opt/lib/python3.14t/os.py", "os.py"},
		{"/usr/lib64/python2.7/os.py", "os.py"},
		{"/srv/lib/python/tools/x.py", "tools/x.py"},
		{"/srv/zlib/python3.9/x.py", "python3.9/x.py"},
		{"/srv/my-site-packages/a/b/x.py", "b/x.py"},
		{"/srv/app/ledger.py", "app/ledger.py"},
		{"app/ledger.py", "app/ledger.py"},
		{"django/db/models/query.py", "django/db/models/query.py"},
		{"/x.py", "/x.py"},
		{"<frozen runpy>", "<frozen runpy>"},
		{"", ""},
	};
	autoprofile struct profile *profile = sketch_new();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		autofree char *frame = xasprintf("p:f:%s", cases[i][0]);

		assert_string_equal(file_usual_name(profile, sketch_frame(profile, frame)),
				    cases[i][1]);
	}
}

TEST(folded_lines_are_merged_and_in_byte_order)
{
	autoprofile struct profile *profile = sketch_new();

	sketch_add(profile, "a", 1, "p:f p:g");
	sketch_add(profile, "a", 2, "p:f2");
	sketch_add(profile, "a", 3, "p:f");
	sketch_add(profile, "a", 4, "p:é");
	sketch_add(profile, "a", 5, "n:sum:/lib/l.so:10");
	sketch_add(profile, "a", 6, "n:sum:/lib/l.so:11");
	sketch_add(profile, "a", 7, "");
	assert_folded(profile, "a;[unknown] 7\na;f 3\na;f2 2\na;f;g 1\na;sum (l.so) 11\na;é 4\n");
}

TEST(text_has_the_top_list_and_the_tree)
{
	autoprofile struct profile *profile = sketch_new();
	autofree char *text = NULL;

	sketch_add(profile, "app", 500, "p:main:m.py:1 p:a:m.py:5");
	sketch_add(profile, "app", 1200, "p:main:m.py:1 p:b:m.py:8 p:b:m.py:9");
	sketch_add(profile, "app", 299, "p:main:m.py:1");
	sketch_add(profile, "app", 1, "p:main:m.py:1 k:rare");
	text = sketch_written(profile, "text");
	assert_string_equal(
		text,
		"CPU time\n"
		"Coverage: 20.00 s in the profile; nothing lost.\n"
		"\n"
		"   Self            Total          Function (native time charged to the leaf)\n"
		"  60.0% 12.00 s    60.0% 12.00 s  b (m.py)\n"
		"  25.0%  5.00 s    25.0%  5.00 s  a (m.py)\n"
		"  14.9%  2.99 s   100.0% 20.00 s  main (m.py)\n"
		"   0.1%  0.01 s     0.1%  0.01 s  rare_[k]\n"
		"\n"
		"  Total            Self  Calls of 0.1% or more\n"
		" 100.0% 20.00 s          all\n"
		" 100.0% 20.00 s            app\n"
		" 100.0% 20.00 s   14.9%      main (m.py:1)\n"
		"  60.0% 12.00 s                b (m.py:8)\n"
		"  60.0% 12.00 s   60.0%          b (m.py:9)\n"
		"  25.0%  5.00 s   25.0%        a (m.py:5)\n");
}

static void assert_all_report_a_full_disk(const struct profile *profile)
{
	format_each(format) {
		FILE *full = fopen("/dev/full", "we");

		assert_non_null(full);
		assert_int_equal(format->write(profile, &(struct format_options){}, full), -ENOSPC);
		fclose(full);
	}
}

TEST(every_format_reports_a_full_disk)
{
	autoprofile struct profile *profile = sketch_new();

	sketch_add(profile, "app", 1, "p:f");
	assert_all_report_a_full_disk(profile);

	/* Now with more than a stream's buffer holds. */
	for (int i = 0; i < 5000; i++) {
		autofree char *frame = xasprintf("p:f%d", i);

		sketch_add(profile, "app", 1, frame);
	}
	assert_all_report_a_full_disk(profile);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formats_are_found_by_ending_and_name),
		cmocka_unit_test(the_help_of_record_lists_every_format),
		cmocka_unit_test(groups_are_parsed_in_order),
		cmocka_unit_test(bad_groups_change_nothing),
		cmocka_unit_test(paths_are_shortened),
		cmocka_unit_test(folded_lines_are_merged_and_in_byte_order),
		cmocka_unit_test(text_has_the_top_list_and_the_tree),
		cmocka_unit_test(every_format_reports_a_full_disk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
