#include <string.h>

#include "process/container/selector.h"
#include "unit/unit.h"

#define ID "4f1c09d2ab7e55aa4f1c09d2ab7e55aa4f1c09d2ab7e55aa4f1c09d2ab7e55aa"

static bool selects(const char *list, const char *name, const char *pod, const char *namespace)
{
	cleanup(selector_clear) struct selector selector = {};
	cleanup(selector_clear) struct selector copy = {};

	assert_null(selector_add_containers(&selector, list));
	copy = selector_copy(&selector);
	selector_clear(&selector);
	return selector_matches(&copy, name, ID, pod, namespace, NULL);
}

static bool selects_cgroup(const char *(*add)(struct selector *, const char *), const char *list,
			   const char *path)
{
	cleanup(selector_clear) struct selector selector = {};

	assert_null(add(&selector, list));
	return selector_matches_cgroup(&selector, path);
}

static bool is_refused(const char *list)
{
	cleanup(selector_clear) struct selector selector = {};

	return selector_add_containers(&selector, list);
}

TEST(a_pattern_must_match_the_whole_name)
{
	assert_true(selects("web-[0-9]+", "web-12", NULL, NULL));
	assert_true(selects("web|web-1", "web-1", NULL, NULL));
	assert_true(selects("/web", "web", NULL, NULL));
	assert_true(selects("c++", "c++", NULL, NULL));
	assert_false(selects("web", "web-1", NULL, NULL));
	assert_false(selects("a|b", "ab", NULL, NULL));
	assert_false(selects("eb", "web", NULL, NULL));
	assert_false(selects(".*", NULL, NULL, NULL));
	assert_false(selects(".*", "", "", ""));
}

TEST(commas_split_only_outside_braces_and_brackets)
{
	assert_true(selects("db,web-.{1,3}", "web-123", NULL, NULL));
	assert_false(selects("db,web-.{1,3}", "web-1234", NULL, NULL));
	assert_true(selects("a[],[:digit:],]b,db", "a,b", NULL, NULL));
	assert_true(selects("a[],[:digit:],]b,db", "db", NULL, NULL));
	assert_true(selects(" web , db\r\n", "db", NULL, NULL));
	assert_true(selects("web\ndb", "web", NULL, NULL));
	assert_true(selects("web db", "db", NULL, NULL));
	assert_true(selects(",web,\n\ndb, ", "db", NULL, NULL));
}

TEST(an_id_takes_twelve_digits_or_more)
{
	assert_true(selects("4f1c09d2ab7e", NULL, NULL, NULL));
	assert_true(selects(ID, "web", NULL, NULL));
	assert_false(selects("4f1c09d2ab7", NULL, NULL, NULL));
	assert_false(selects("f1c09d2ab7e5", NULL, NULL, NULL));
}

TEST(a_pod_goes_by_its_name_or_its_path)
{
	assert_true(selects("shop-7", "api", "shop-7", "prod"));
	assert_true(selects("prod/.*/api", "api", "shop-7", "prod"));
	assert_false(selects("prod", "api", "shop-7", "prod"));
	assert_false(selects("test/shop-7/api", "api", "shop-7", "prod"));
}

TEST(units_are_found_anywhere_in_a_path)
{
	const char *path = "/user.slice/user@1000.service/app.slice/my\\x2dweb.1.service/payload";

	assert_true(selects_cgroup(selector_add_units, "my\\x2dweb.1", path));
	assert_true(selects_cgroup(selector_add_units, "user@*", path));
	assert_true(selects_cgroup(selector_add_units, "cron,app.slice", path));
	assert_false(selects_cgroup(selector_add_units, "app", path));
	assert_false(selects_cgroup(selector_add_units, "pay*", path));
}

TEST(a_cgroup_covers_all_below_it)
{
	assert_true(selects_cgroup(selector_add_cgroups, "/a/b", "/a/b"));
	assert_true(selects_cgroup(selector_add_cgroups, "a//./b/", "/a/b/c"));
	assert_true(selects_cgroup(selector_add_cgroups, "/sys/fs/cgroup/a", "/a/b"));
	assert_true(selects_cgroup(selector_add_cgroups, "/", ""));
	assert_true(selects_cgroup(selector_add_cgroups, "/x, /a b,", "/a b"));
	assert_false(selects_cgroup(selector_add_cgroups, "/x,", "/a"));
	assert_false(selects_cgroup(selector_add_cgroups, "/a/b", "/a/bc"));
	assert_false(selects_cgroup(selector_add_cgroups, "/a/b", "/a"));
}

TEST(bad_lists_are_refused)
{
	static const char *const lists[] = {
		"",
		",",
		" \n",
		"a,,",
		"a, ,b",
		"a,,b",
		"(",
		"[a",
		"a{2,1}",
		"\\",
		"(a{999}){999}",
		"a{32767}",
		"a++++++++++++++++++++",
	};
	char many[2 * 1025] = "", long_name[1026] = "";

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		assert_true(is_refused(lists[i]));
	for (size_t i = 0; i < sizeof(many) - 1; i++)
		many[i] = i % 2 ? ',' : 'a';
	assert_true(is_refused(many));
	assert_false(is_refused(many + 2));
	assert_true(is_refused(memset(long_name, 'a', sizeof(long_name) - 1)));
	assert_false(is_refused(long_name + 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pattern_must_match_the_whole_name),
		cmocka_unit_test(commas_split_only_outside_braces_and_brackets),
		cmocka_unit_test(an_id_takes_twelve_digits_or_more),
		cmocka_unit_test(a_pod_goes_by_its_name_or_its_path),
		cmocka_unit_test(units_are_found_anywhere_in_a_path),
		cmocka_unit_test(a_cgroup_covers_all_below_it),
		cmocka_unit_test(bad_lists_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
