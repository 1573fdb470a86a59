#include "capture/memory/page_table.h"

#include "base/units.h"
#include "unit/unit.h"

#define LOW (UINT64_C(1) << 40)
#define HIGH (LOW + MIB(1000) + KIB(64))

static const uint32_t page_sizes[] = {KIB(4), KIB(16), KIB(64)};

struct subject {
	struct page_table table;
	struct page_choice choice;
	uint64_t time, bytes;
};

static void subject_clear(struct subject *subject)
{
	page_table_clear(&subject->table);
}

#define SUBJECT(name, page_size) \
	cleanup(subject_clear) struct subject name = {.choice = {4711, page_size}}

/* A fault for each page, of which the kernel sends those that it samples. */
static void touch(struct subject *subject, uint64_t start, uint64_t size, origin_id origin)
{
	for (uint64_t page = start; page < start + size; page += subject->choice.page_size) {
		struct page_change change = {.to = {page, page + subject->choice.page_size},
					     subject->choice,
					     subject->bytes += subject->choice.page_size};

		if (has_sampled_page(subject->choice, change.to))
			page_table_touch(&subject->table, &change, origin, ++subject->time);
	}
}

static void move(struct subject *subject, struct page_range from, struct page_range to)
{
	struct page_change change = {from, to, subject->choice, subject->bytes};

	page_table_move(&subject->table, &change, ++subject->time);
}

static void release(struct subject *subject, uint64_t start, uint64_t size)
{
	subject->bytes -= size;
	move(subject, (struct page_range){start, start + size}, (struct page_range){});
}

static void assert_holds(const struct subject *subject, origin_id origin, uint64_t bytes)
{
	uint64_t found = 0, error = bytes ? 2 * BLOCK_BYTES : 0;

	array_each(page, &subject->table.pages)
		found += page->origin == origin ? BLOCK_BYTES : 0;
	assert_in_range(found, bytes - error, bytes + error);
}

TEST(each_block_has_one_sampled_page_and_any_page_is_as_likely)
{
	for (size_t i = 0; i < ARRAY_SIZE(page_sizes); i++) {
		struct page_choice choice = {1, page_sizes[i]};
		uint64_t pages = BLOCK_BYTES / choice.page_size, counts[128] = {};

		for (uint64_t block = LOW; block < LOW + 400 * pages * BLOCK_BYTES;
		     block += BLOCK_BYTES) {
			uint64_t offset = sampled_page(choice, block + 12345) - block;

			assert_true(offset < BLOCK_BYTES && offset % choice.page_size == 0);
			counts[offset / choice.page_size]++;
		}
		for (size_t page = 0; page < pages; page++)
			assert_in_range(counts[page], 300, 500);
	}
}

TEST(a_range_has_a_sampled_page_if_any_of_its_pages_is_one)
{
	struct page_choice choice = {2, KIB(16)};

	for (uint64_t start = LOW; start < LOW + MIB(8); start += choice.page_size) {
		bool has_any = false;

		for (uint64_t end = start; end < start + MIB(2); end += choice.page_size) {
			assert_int_equal(has_sampled_page(choice, (struct page_range){start, end}),
					 has_any);
			has_any |= sampled_page(choice, end) == end;
		}
	}
}

TEST(pages_keep_their_origins_through_a_move)
{
	for (size_t i = 0; i < ARRAY_SIZE(page_sizes); i++) {
		SUBJECT(subject, page_sizes[i]);

		touch(&subject, LOW, MIB(30), 1);
		touch(&subject, LOW + MIB(30), MIB(10), 2);
		move(&subject, (struct page_range){LOW, LOW + MIB(40)},
		     (struct page_range){HIGH, HIGH + MIB(60)});
		touch(&subject, HIGH + MIB(40), MIB(20), 3);

		assert_holds(&subject, 1, MIB(30));
		assert_holds(&subject, 2, MIB(10));
		assert_holds(&subject, 3, MIB(20));
		assert_true(subject.table.pages.items[0].address >= HIGH);
	}
}

TEST(what_moves_without_an_origin_gets_that_of_the_next_touch_there)
{
	SUBJECT(subject, KIB(4));

	subject.bytes = MIB(40);
	move(&subject, (struct page_range){LOW, LOW + MIB(40)},
	     (struct page_range){HIGH, HIGH + MIB(50)});
	touch(&subject, LOW, MIB(5), 1);
	assert_int_equal(page_table_traced_bytes(&subject.table), MIB(5));
	touch(&subject, HIGH + MIB(40), MIB(10), 2);
	assert_holds(&subject, 2, MIB(50));
}

TEST(a_vast_and_empty_mapping_that_moves_adds_next_to_nothing)
{
	SUBJECT(subject, KIB(4));

	touch(&subject, LOW, MIB(10), 1);
	move(&subject, (struct page_range){2 * LOW, 10 * LOW},
	     (struct page_range){20 * LOW, 30 * LOW});
	assert_in_range(subject.table.pages.count, 20, 40);
}

TEST(the_peak_has_what_was_freed_after_it_and_nothing_else)
{
	SUBJECT(subject, KIB(4));

	touch(&subject, LOW, MIB(30), 1);
	release(&subject, LOW, MIB(30));
	touch(&subject, HIGH, MIB(20), 2);
	touch(&subject, LOW, MIB(20), 3);
	release(&subject, LOW, MIB(20));
	touch(&subject, LOW, MIB(10), 4);
	page_table_rewind(&subject.table);

	assert_holds(&subject, 1, 0);
	assert_holds(&subject, 2, MIB(20));
	assert_holds(&subject, 3, MIB(20));
	assert_holds(&subject, 4, 0);
	assert_in_range(subject.table.resident_bytes, MIB(39), MIB(40));
}

TEST(the_peak_of_a_child_that_only_copies_is_after_the_copying)
{
	SUBJECT(subject, KIB(4));

	page_table_check(&subject.table, &(address_list){}, MIB(100), ++subject.time);
	for (uint64_t block = LOW; block < LOW + MIB(20); block += BLOCK_BYTES) {
		subject.bytes = MIB(99);
		touch(&subject, block, BLOCK_BYTES, 1);
	}
	page_table_rewind(&subject.table);
	assert_holds(&subject, 1, MIB(20));
}

TEST(a_check_spares_what_was_touched_after_it_began)
{
	SUBJECT(subject, KIB(4));
	autoarray address_list absent = {};
	uint64_t began_at;

	touch(&subject, LOW, MIB(20), 1);
	array_each(page, &subject.table.pages)
		array_push(&absent, page->address);
	began_at = ++subject.time;
	subject.bytes = 0;
	touch(&subject, LOW, MIB(10), 2);
	page_table_check(&subject.table, &absent, 0, began_at);

	assert_holds(&subject, 1, 0);
	assert_holds(&subject, 2, MIB(10));
	assert_in_range(subject.table.resident_bytes, MIB(9), MIB(10));
}

TEST(a_check_that_a_release_has_overtaken_leaves_the_peak_whole)
{
	SUBJECT(subject, KIB(4));
	uint64_t began_at;

	touch(&subject, LOW, MIB(20), 1);
	began_at = ++subject.time;
	release(&subject, LOW, MIB(20));
	page_table_check(&subject.table, &(address_list){}, MIB(21), began_at);
	page_table_rewind(&subject.table);
	assert_holds(&subject, 1, MIB(20));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_block_has_one_sampled_page_and_any_page_is_as_likely),
		cmocka_unit_test(a_range_has_a_sampled_page_if_any_of_its_pages_is_one),
		cmocka_unit_test(pages_keep_their_origins_through_a_move),
		cmocka_unit_test(what_moves_without_an_origin_gets_that_of_the_next_touch_there),
		cmocka_unit_test(a_vast_and_empty_mapping_that_moves_adds_next_to_nothing),
		cmocka_unit_test(the_peak_has_what_was_freed_after_it_and_nothing_else),
		cmocka_unit_test(the_peak_of_a_child_that_only_copies_is_after_the_copying),
		cmocka_unit_test(a_check_spares_what_was_touched_after_it_began),
		cmocka_unit_test(a_check_that_a_release_has_overtaken_leaves_the_peak_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
