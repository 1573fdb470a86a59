#include "base/units.h"
#include "output/formats/html/slices.h"
#include "output/formats/html/sources.h"
#include "unit/scratch.h"
#include "unit/sketch.h"

#define START (1000 * NS_PER_S)

/* Periods of 10 ms, and as many samples, which each have `count` of them. */
static struct profile *timed_new(uint64_t duration_ms, uint32_t samples, uint64_t count)
{
	struct profile *profile = sketch_new();

	profile_edit_info(profile)->start_ns = START;
	profile_edit_info(profile)->duration_ns = duration_ms * NS_PER_MS;
	for (uint32_t i = 0; i < samples; i++) {
		autofree char *frame = xasprintf("p:f%u", i);

		sketch_add(profile, "app", count, frame);
	}
	return profile;
}

static void add_moment(struct timeline *timeline, uint32_t sample, uint64_t end_ms, uint32_t count)
{
	struct moment moment = {START + end_ms * NS_PER_MS, sample, .count = count};

	assert_true(timeline_append(timeline, timeline_track(timeline, &sample, sizeof(sample)),
				    moment));
}

static uint64_t count_in(const struct sliced *sliced, uint32_t slice)
{
	uint64_t count = 0;

	array_each(part, &sliced->parts) {
		assert_int_equal(part->weight, part->count * 10 * NS_PER_MS);
		count += part->slice == slice ? part->count : 0;
	}
	return count;
}

TEST(a_long_wait_is_spread_over_its_slices)
{
	static const uint64_t expected[] = {1, 5, 10, 10, 2, 0, 0, 0, 0, 4};
	autoprofile struct profile *profile = timed_new(1030, 1, 39);
	cleanup(timeline_unrefp) struct timeline *timeline = timeline_new();
	cleanup(sliced_clear) struct sliced sliced = {};

	add_moment(timeline, 0, 0, 1);
	add_moment(timeline, 0, 420, 27);
	add_moment(timeline, 0, 1050, 4);
	profile_set_timeline(profile, timeline, NULL, 0);

	assert_int_equal(sliced_make(profile, NULL, &sliced), 0);
	assert_int_equal(sliced.slices.count, ARRAY_SIZE(expected));
	for (uint32_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_int_equal(count_in(&sliced, i), expected[i]);
	assert_int_equal(sliced.slices.items[9].covered_ns, 130 * NS_PER_MS);
	assert_int_equal(count_in(&sliced, NO_SLICE), 7); /* whose times were lost */
}

TEST(slices_widen_until_their_parts_are_few_enough)
{
	static const uint32_t cases[][2] = {{10, 200}, {7600, 100}};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint32_t threads = cases[i][0], slices = cases[i][1];
		autoprofile struct profile *profile = timed_new(20000, threads, 2000);
		cleanup(timeline_unrefp) struct timeline *timeline = timeline_new();
		cleanup(sliced_clear) struct sliced sliced = {};

		for (uint32_t sample = 0; sample < threads; sample++)
			add_moment(timeline, sample, 20000, 2000);
		profile_set_timeline(profile, timeline, NULL, 0);

		assert_int_equal(sliced_make(profile, NULL, &sliced), 0);
		assert_int_equal(sliced.slices.count, slices);
		assert_int_equal(count_in(&sliced, slices - 1), threads * 2000 / slices);
		assert_int_equal(count_in(&sliced, NO_SLICE), 0);
	}
}

/* Which lines the page holds of one frame in app.py, as `3-7 12-16 `. */
static void assert_excerpts(const char *name, uint32_t start_line, uint32_t line,
			    const char *expected)
{
	autoprofile struct profile *profile = sketch_new();
	struct frame frame = {
		.mapping = profile_add_mapping(profile, &(struct mapping){.kind = FRAME_PYTHON}),
		.name = profile_add_string(profile, name),
		.file = profile_add_string(profile, "app.py"),
		.line = line,
		.start_line = start_line,
	};
	autofree char *found = xstrdup("");
	json_t *files, *excerpt;
	size_t index;

	profile_add_frame(profile, &frame);
	files = page_sources_json(profile, &(string_list){(const char *[]){"."}, 1, 1});
	json_array_foreach(json_object_get(json_array_get(files, 0), "excerpts"), index, excerpt)
	{
		size_t first = json_integer_value(json_array_get(excerpt, 1));
		size_t last = first + json_array_size(json_array_get(excerpt, 2)) - 1;

		free(TAKE(found, xasprintf("%s%zu-%zu ", found, first, last)));
	}
	json_decref(files);
	assert_string_equal(found, expected);
}

TEST(a_function_is_embedded_whole_and_alone)
{
	FILE *file = fopen("app.py", "we");

	assert_non_null(file);
	fputs("class Cart:\n"
	      "    @cached(\n"
	      "        60,\n"
	      "    )\n"
	      "    async def total(\n"
	      "        self,\n"
	      "    ):\n"
	      "        a = 1\n"
	      "# b = 2\n"
	      "\n"
	      "        return a\n"
	      "\n"
	      "    # The next.\n"
	      "    def short(self): return 1\n"
	      "def long():\n",
	      file);
	for (int line = 16; line <= 3000; line++)
		fputs("    work()\n", file);
	assert_int_equal(fclose(file), 0);

	assert_excerpts("Cart.total", 2, 8, "2-11 ");
	assert_excerpts("Cart.total", 2, 2, "2-11 ");
	assert_excerpts("Cart.short", 14, 14, "14-14 ");
	assert_excerpts("Cart.total", 0, 8, "6-10 ");
	assert_excerpts("<module>", 1, 1, "1-3 ");
	assert_excerpts("long", 15, 2999, "15-2014 2997-3000 ");
	assert_excerpts("gone", 4000, 4001, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_wait_is_spread_over_its_slices),
		cmocka_unit_test(slices_widen_until_their_parts_are_few_enough),
		test_in_scratch(a_function_is_embedded_whole_and_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
