#include <inttypes.h>

#include "base/units.h"
#include "top/view.h"
#include "top/window.h"
#include "unit/sketch.h"

#define autoview cleanup(view_clear)
#define BY_PROCESS                                          \
	{                                                   \
		.query.columns = { 1, .keys = {"process"} } \
	}

/* Each row as `GROUP\tFUNCTION SELF/TOTAL`, in samples, and `>` before the cursor's. */
static void assert_rows(const struct view *view, const char *expected)
{
	uint64_t period = profile_info(view->profile)->period;
	autofree char *text = xstrdup("");

	for (size_t i = 0; i < view->ranking.rows.count; i++) {
		const struct ranking_row *row = &view->ranking.rows.items[i];

		free(TAKE(text, xasprintf("%s%s%s%s %" PRIu64 "/%" PRIu64 ", ", text,
					  i == view->cursor ? ">" : "", row->group, row->function,
					  row->self / period, row->total / period)));
	}
	assert_string_equal(text, expected);
}

static struct profile *two_processes(void)
{
	struct profile *profile = sketch_new();

	sketch_add(profile, "a", 5, "p:main p:f p:f p:f");
	sketch_add(profile, "b", 4, "p:f");
	sketch_add(profile, "a", 2, "p:main p:f k:read");
	sketch_add(profile, "b", 1, "");
	return profile;
}

TEST(recursion_counts_once_and_groups_stay_apart)
{
	autoview struct view view = BY_PROCESS;

	view_show(&view, two_processes());
	assert_rows(&view, ">a\tf 5/7, b\tf 4/4, a\tread_[k] 2/2, b\t[unknown] 1/1, a\tmain 0/7, ");
	view_toggle_order(&view);
	assert_rows(&view, ">a\tf 5/7, a\tmain 0/7, b\tf 4/4, a\tread_[k] 2/2, b\t[unknown] 1/1, ");
	view_toggle_native(&view);
	assert_rows(&view, ">a\tf 7/7, a\tmain 0/7, b\tf 4/4, b\t[unknown] 1/1, ");
}

TEST(callers_lead_to_the_root_and_back)
{
	autoview struct view view = BY_PROCESS;

	view_show(&view, two_processes());
	view_enter(&view);
	assert_rows(&view, ">a\tf 5/5, a\tmain 0/7, ");
	view_move(&view, 100);
	view_enter(&view);
	view_enter(&view);
	assert_rows(&view, ">a\t[no caller] 0/7, ");
	view_leave(&view);
	assert_rows(&view, "a\tf 5/5, >a\tmain 0/7, ");

	view_show(&view, sketch_new());
	view_move(&view, 1);
	view_enter(&view);
	assert_rows(&view, "");
}

TEST(the_cursor_stays_with_its_row)
{
	autoview struct view view = BY_PROCESS;
	struct profile *later = sketch_new();

	view_show(&view, two_processes());
	view_move(&view, 1);
	sketch_add(later, "a", 3, "p:f");
	sketch_add(later, "b", 2, "p:g");
	sketch_add(later, "b", 1, "p:f");
	view_show(&view, later);
	assert_rows(&view, "a\tf 3/3, b\tg 2/2, >b\tf 1/1, ");
}

static struct profile *views(bool with_search)
{
	struct profile *profile = sketch_new();

	sketch_add(profile, "a", 2, "p:pay p:get:/srv/billing/api/views.py");
	if (with_search)
		sketch_add(profile, "a", 1, "p:find p:get:/srv/search/api/views.py");
	return profile;
}

TEST(callers_stay_while_a_file_of_the_same_name_comes_and_goes)
{
	autoview struct view view = {};

	view_show(&view, views(false));
	view_enter(&view);
	view_show(&view, views(true));
	assert_rows(&view, ">pay 2/2, ");
	view_leave(&view);
	assert_rows(&view, ">get (billing/api/views.py) 2/2, get (search/api/views.py) 1/1, "
			   "pay 0/2, find 0/1, ");
	view_enter(&view);
	view_show(&view, views(false));
	assert_rows(&view, ">pay 2/2, ");
}

TEST(columns_that_would_be_empty_are_passed_over)
{
	autoview struct view view = {.query.columns = TOP_COLUMNS};

	view_show(&view, two_processes());
	view_next_columns(&view);
	view_next_columns(&view);
	assert_string_equal(view.query.columns.keys[0], "unit");
	view_next_columns(&view);
	assert_rows(&view, ">f 9/11, read_[k] 2/2, [unknown] 1/1, main 0/7, ");
}

static struct profile *slice(const char *frames)
{
	struct profile *profile = sketch_new();

	sketch_add(profile, "a", 1, frames);
	profile_edit_info(profile)->duration_ns = 1003 * NS_PER_MS;
	profile_edit_info(profile)->losses[LOSS_SYMBOLS] = 1;
	return profile;
}

TEST(old_slices_fall_out)
{
	cleanup(window_clear) struct window window = {.length_ns = 2 * NS_PER_S,
						      .max_bytes = MIB(1)};
	autoprofile struct profile *joined = NULL;

	window_add(&window, slice("p:old"));
	window_add(&window, slice("p:new"));
	window_add(&window, slice("p:new"));
	joined = window_join(&window);
	assert_folded(joined, "a;new 2\n");
	assert_int_equal(profile_info(joined)->duration_ns, 2006 * NS_PER_MS);
	assert_int_equal(profile_info(joined)->losses[LOSS_SYMBOLS], 2);

	window.max_bytes = 1;
	window_add(&window, slice("p:newest"));
	profile_free(TAKE(joined, window_join(&window)));
	assert_folded(joined, "a;newest 1\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once_and_groups_stay_apart),
		cmocka_unit_test(callers_lead_to_the_root_and_back),
		cmocka_unit_test(the_cursor_stays_with_its_row),
		cmocka_unit_test(callers_stay_while_a_file_of_the_same_name_comes_and_goes),
		cmocka_unit_test(columns_that_would_be_empty_are_passed_over),
		cmocka_unit_test(old_slices_fall_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
